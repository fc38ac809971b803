import { jouet } from "./commands/jouet.ts";
import { start } from "./program/process.ts";

start(jouet);
