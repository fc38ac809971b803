import { LANGUAGES } from "./languages/index.ts";
import { type CapturedReference, type Captures, sortCaptures, spanOf } from "./syntax/captures.ts";
import { type FileFacts, type Reference, UNKNOWN } from "./syntax/facts.ts";
import { fileTypeOf } from "./syntax/file-types.ts";
import { lineOf } from "./syntax/language.ts";
import { Nesting } from "./syntax/nesting.ts";
import { Outline } from "./syntax/outline.ts";
import { withMatches } from "./syntax/parser.ts";
import { namePathOf, spellTokens } from "./syntax/spelling.ts";

/** The names in an import statement are neither definitions nor uses. */
const outsideImports = (captures: Captures): Captures => {
  const imports = new Nesting(captures.plain.import.map(spanOf));
  return {
    ...captures,
    declared: captures.declared.filter(({ kind, name }) => kind === "namespace" || !imports.at(name.startIndex)),
    locals: captures.locals.filter(({ name }) => !imports.at(name.startIndex)),
    mentions: captures.mentions.filter(({ node }) => !imports.at(node.startIndex)),
  };
};

const referenceOf = (
  text: string,
  outline: Outline,
  { kind, node, receiver, isToken }: CapturedReference,
): Reference[] => {
  const position = node.startIndex;
  const names = isToken
    ? spellTokens(text, node.endIndex)
    : [...(receiver ? namePathOf(receiver) : []), ...namePathOf(node)];
  const [head = UNKNOWN] = names;
  if (names.length === 1 && outline.scopes.isLocal(head, position)) return [];
  const path = outline.scopes.resolve(names, position);
  // `this` alone is no use of its class.
  const isSelf = names.length === 1 && kind === "references" && /^(this|[Ss]elf|cls|super)$/.test(head);
  if (isSelf || path.at(-1) === UNKNOWN || (path[0] === UNKNOWN && kind !== "calls")) return [];
  const line = names.length === 1 ? lineOf(node) : node.endPosition.row + 1;
  return [{ kind, path, line, from: outline.indexAt(position) }];
};

const firstOfEach = (references: Reference[]): Reference[] => {
  const seen = new Set<string>();
  return references.filter(({ kind, path, from }) => seen.size < seen.add(`${from} ${kind} ${path}`).size);
};

/** What a source file defines, imports and uses. Undefined for a file in no language that we read. */
export const extract = async (path: string, text: string): Promise<FileFacts | undefined> => {
  const fileType = fileTypeOf(path);
  if (!fileType) return undefined;
  const { syntax } = LANGUAGES[fileType.grammar];
  return withMatches(fileType.grammar, text, (matches) => {
    const captures = outsideImports(sortCaptures(matches));
    const exports = captures.plain.export.flatMap((node) => syntax.exports?.(node) ?? []);
    const outline = new Outline(text, captures, syntax, new Set(exports.map(({ local }) => local)));
    return {
      language: fileType.language,
      lines: text.trimEnd().split("\n").length,
      definitions: outline.definitions,
      imports: captures.plain.import.flatMap(syntax.imports),
      exports,
      references: firstOfEach(captures.mentions.flatMap((mention) => referenceOf(text, outline, mention))),
      package: captures.plain.package[0]?.text,
    };
  });
};
