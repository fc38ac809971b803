import type { LanguageName } from "./facts.ts";

/** Each grammar, and the query files that are run on it. */
export const GRAMMARS = {
  typescript: ["typescript"],
  tsx: ["typescript", "jsx"],
  python: ["python"],
  rust: ["rust"],
  go: ["go"],
  java: ["java"],
  ruby: ["ruby"],
  cpp: ["cpp"],
} as const;

export type Grammar = keyof typeof GRAMMARS;

export interface FileType {
  language: LanguageName;
  grammar: Grammar;
}

const FILE_TYPES: [extensions: string, LanguageName, Grammar][] = [
  ["ts mts cts", "typescript", "typescript"],
  ["tsx", "typescript", "tsx"],
  ["js jsx mjs cjs", "javascript", "tsx"],
  ["py pyi", "python", "python"],
  ["rs", "rust", "rust"],
  ["go", "go", "go"],
  ["java", "java", "java"],
  ["rb rake", "ruby", "ruby"],
  ["c h", "c", "cpp"],
  ["cc cpp cxx hh hpp hxx", "cpp", "cpp"],
];

const BY_EXTENSION = new Map<string, FileType>(
  FILE_TYPES.flatMap(([extensions, language, grammar]) =>
    extensions.split(" ").map((extension) => [`.${extension}`, { language, grammar }] as const),
  ),
);

export const fileTypeOf = (path: string): FileType | undefined =>
  BY_EXTENSION.get(path.slice(path.lastIndexOf(".")).toLowerCase());
