import { brotliDecompressSync } from "node:zlib";
import { Language, Parser, type ParseState, Query, type QueryMatch } from "web-tree-sitter";
import { readAsset } from "../../../base/assets.ts";
import { once } from "../../../base/once.ts";
import { withoutOptimiser } from "../../../luau/v8-flags.ts";
import { GRAMMARS, type Grammar } from "./file-types.ts";

/** The limit on the parser's error recovery, in hundreds of steps. Only text that is not code needs this much. */
const MOST_RECOVERY = 300;
/** Time grows with the square of the depth of brackets. */
const DEEPEST_BRACKETS = 5000;
/** The query engine slows down with depth, and no code that a person wrote goes deeper. */
const QUERY_LIMITS = { maxStartDepth: 200, matchLimit: 256 };

const compile = (name: string): WebAssembly.Module =>
  withoutOptimiser(() => new WebAssembly.Module(brotliDecompressSync(readAsset(`grammars/${name}.wasm.br`))));

const startParser = once(async (): Promise<Parser> => {
  await Parser.init({
    instantiateWasm(imports: WebAssembly.Imports, done: (...made: unknown[]) => void) {
      const module = compile("tree-sitter");
      done(new WebAssembly.Instance(module, imports), module);
    },
  });
  return new Parser();
});

const loaded = new Map<Grammar, { language: Language; query: Query }>();

const load = (grammar: Grammar): { language: Language; query: Query } => {
  const module = compile(grammar);
  const source = GRAMMARS[grammar].map((name) => readAsset(`grammars/${name}.scm`)).join("\n");
  return withoutOptimiser(() => {
    const language = Language.loadSync(module);
    return { language, query: new Query(language, source) };
  });
};

const isTooDeep = (text: string): boolean => {
  let depth = 0;
  for (const [bracket] of text.matchAll(/[([{}\])]/g)) {
    depth = Math.max(0, depth + ("([{".includes(bracket) ? 1 : -1));
    if (depth > DEEPEST_BRACKETS) return true;
  }
  return false;
};

/** Gives `read` what the grammar's queries match in a text. The nodes are freed when it returns. */
export const withMatches = async <T>(
  grammar: Grammar,
  text: string,
  read: (matches: QueryMatch[]) => T,
): Promise<T> => {
  const parser = await startParser();
  const { language, query } = loaded.get(grammar) ?? load(grammar);
  loaded.set(grammar, { language, query });
  let recovery = 0;
  const isHopeless = ({ hasError }: ParseState): boolean => hasError && ++recovery > MOST_RECOVERY;
  return withoutOptimiser(() => {
    const tree = isTooDeep(text)
      ? null
      : parser.setLanguage(language).parse(text, null, { progressCallback: isHopeless });
    try {
      return read(tree ? query.matches(tree.rootNode, QUERY_LIMITS) : []);
    } finally {
      tree?.delete();
    }
  });
};
