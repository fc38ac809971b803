import type { HookCall, HookReply } from "./call.ts";
import { fireLifecycleHook } from "./lifecycle.ts";

export const sessionEnd = async (call: HookCall): Promise<HookReply> => ({
  context: await fireLifecycleHook(call, "session_shutdown"),
});
