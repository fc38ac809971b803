import { basename, extname } from "node:path";
import type { Content } from "./contents.ts";

const PROSE_AND_DATA = new Set(
  `md markdown mdx txt rst adoc org tex json jsonc json5 jsonl ndjson yaml yml toml kdl pkl ini cfg conf properties env
  xml svg csv tsv lock lockb sum mod snap log patch diff po pot pem map example`.split(/\s+/),
);
const PROSE_NAME = /^(readme|licen[cs]e|copying|notice|authors|changelog|changes|codeowners|version)(-\w+)?$/i;
/** `.gitignore`, `.env.local`. */
const SETTINGS_NAME = /^\.([\w-]+|env\..*)$/;
const SNIFFED_BYTES = 8000;

export const isWorkflow = (file: string): boolean => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(file);

export const isShellScript = (file: string, { bytes }: Content): boolean =>
  /\.(sh|bash)$/i.test(file) ||
  (extname(file) === "" && /^#![^\n]*[/ ](ba|da|k)?sh\s/.test(bytes?.toString("latin1", 0, 100) ?? ""));

/** Whether a file can do without a checker. One of an unknown kind counts as source. */
export const isProseOrData = (file: string, { bytes }: Content): boolean =>
  !isWorkflow(file) &&
  (PROSE_AND_DATA.has(extname(file).slice(1).toLowerCase()) ||
    PROSE_NAME.test(basename(file)) ||
    SETTINGS_NAME.test(basename(file)) ||
    !bytes ||
    bytes.length === 0 ||
    bytes.subarray(0, SNIFFED_BYTES).includes(0));
