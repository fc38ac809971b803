import { joue } from "./commands/joue-dispatch.ts";
import { start } from "./program/process.ts";

start(joue);
