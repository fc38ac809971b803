import { jouet } from "./jouet-commands.ts";
import { start } from "./process.ts";

start(jouet);
