import { sha256 } from "@noble/hashes/sha2.js";

/** 16 hex digits of a short text's SHA-256. Not by node:crypto, which takes a quarter of a hook's time to load. */
export const shortDigest = (text: string): string => Buffer.from(sha256(Buffer.from(text))).toString("hex", 0, 8);
