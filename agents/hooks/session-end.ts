import type { Call, Reply } from "./call.ts";
import { reach } from "./lifecycle.ts";

export const sessionEnd = async (call: Call): Promise<Reply> => ({ context: await reach(call, "session_shutdown") });
