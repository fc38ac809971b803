import { runHook } from "../agents/hooks/run-hook.ts";
import { start } from "./program/process.ts";

start(([, ...words]) => runHook(words));
