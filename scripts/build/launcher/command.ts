#!/usr/bin/env node
import { runChunks } from "./chunks.ts";
import { cachingCompiler } from "./code-cache.ts";

declare const PROGRAM: string;
declare const BUILD_DIGEST: string;

// Hooks run around each of an agent's tool calls, so they have an entry that loads none of the other commands.
const isHook = PROGRAM === "jouet" && process.argv[2] === "hook";
runChunks(__dirname, isHook ? "hook" : `${PROGRAM}-main`, cachingCompiler(BUILD_DIGEST));
