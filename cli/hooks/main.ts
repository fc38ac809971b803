import { start } from "../process.ts";
import { runHook } from "./run.ts";

start(([, ...words]) => runHook(words));
