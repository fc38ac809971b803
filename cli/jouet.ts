import { jouet } from "./commands/jouet.ts";
import { runMain } from "./program/process.ts";

runMain(jouet);
