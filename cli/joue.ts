import { joue } from "./commands/joue-dispatch.ts";
import { runMain } from "./program/process.ts";

runMain(joue);
