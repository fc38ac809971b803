import { runHook } from "../agents/hooks/run-hook.ts";
import { runMain } from "./program/process.ts";

runMain(([, ...words]) => runHook(words));
