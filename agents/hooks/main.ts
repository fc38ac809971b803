import { start } from "../../cli/process.ts";
import { runHook } from "./run.ts";

start(([, ...words]) => runHook(words));
