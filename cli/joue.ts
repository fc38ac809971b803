import { joue } from "./joue-commands.ts";
import { start } from "./process.ts";

start(joue);
