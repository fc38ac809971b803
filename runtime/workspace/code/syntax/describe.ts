import type { Node, Point } from "web-tree-sitter";
import { shorten } from "../../../base/text/words.ts";
import type { CapturedDefinition, Captures } from "./captures.ts";

const LONGEST_SIGNATURE = 400;
const DEEPEST_INDENT = 200;

export interface Description {
  /** Of its first attribute, if it has any. */
  start: number;
  startLine: number;
  signature: string;
  doc: string | undefined;
  attributes: string[] | undefined;
}

/** Rust's line comments take in their line break. */
export const lastRow = ({ endPosition: { row, column } }: Node): number => (column === 0 ? row - 1 : row);

const dedent = (text: string): string => {
  const [first = "", ...rest] = text.split("\n");
  const margin = rest.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return [first, ...rest.map((line) => line.slice(margin))].join("\n").trim();
};

const commentText = (comment: string): string =>
  comment.startsWith("/*")
    ? comment.replace(/^\/\*+!?|\*\/$/g, "").replace(/^[ \t]*\* ?/gm, "")
    : comment.replace(/^(\/\/+|#+) ?/, "").trimEnd();

const docstringText = (literal: string): string => dedent(literal.replace(/^\w*("""|'''|"|')(.*)\1$/s, "$2"));

const COMMENT_TYPES = ["comment", "line_comment", "block_comment"];

/** A signature without its comments. Joined onto one line, a comment would swallow what follows it. */
const withoutComments = (text: string, node: Node, end: number, endPosition: Point): string => {
  const head = text.slice(node.startIndex, end);
  if (!/#|\/[/*]/.test(head)) return head;
  let kept = "";
  let at = node.startIndex;
  for (const comment of node.descendantsOfType(COMMENT_TYPES, node.startPosition, endPosition)) {
    if (!comment || comment.startIndex >= end) break;
    kept += text.slice(at, comment.startIndex);
    at = comment.endIndex;
  }
  return kept + text.slice(at, end);
};

const signatureOf = (
  text: string,
  { node, body = node.childForFieldName("body") ?? undefined }: CapturedDefinition,
): string => {
  const end = Math.min(body?.startIndex ?? node.endIndex, node.startIndex + 4 * LONGEST_SIGNATURE);
  const head = withoutComments(text, node, end, body?.startPosition ?? node.endPosition)
    .replace(/\s+/g, " ")
    .trim();
  return shorten(head.replace(/ ?(=>|[:;=])$/, ""), LONGEST_SIGNATURE);
};

/** Reads what is written above a definition and at its head. */
export const createDescriber = (text: string, { plain }: Captures): ((declared: CapturedDefinition) => Description) => {
  const opensLine = ({ startIndex, startPosition: { column } }: Node): boolean =>
    column < DEEPEST_INDENT && text.slice(startIndex - column, startIndex).trim() === "";
  const byLastRow = (nodes: Node[]): Map<number, Node> =>
    new Map(nodes.filter(opensLine).map((node) => [lastRow(node), node]));
  const comments = byLastRow(plain.comment.filter((comment) => !comment.text.startsWith("//!")));
  const attributes = byLastRow(plain.attribute);
  const docstrings = new Map(plain.docstring.map((node) => [node.startIndex, node]));

  /** Each comment is handed out once, so that a parameter does not get the comment of the function on its line. */
  const takeAbove = (nodes: Map<number, Node>, row: number): Node[] => {
    const taken: Node[] = [];
    for (let at = row - 1, node = nodes.get(at); node; at = node.startPosition.row - 1, node = nodes.get(at)) {
      nodes.delete(at);
      taken.push(node);
    }
    return taken.reverse();
  };

  return (declared) => {
    const marks = takeAbove(attributes, declared.node.startPosition.row);
    const first = marks[0] ?? declared.node;
    const above = takeAbove(comments, first.startPosition.row).map((comment) => commentText(comment.text));
    const docstring = docstrings.get(declared.node.childForFieldName("body")?.startIndex ?? -1);
    return {
      start: first.startIndex,
      startLine: first.startPosition.row + 1,
      signature: signatureOf(text, declared),
      doc: (docstring ? docstringText(docstring.text) : above.join("\n").trim()) || undefined,
      attributes: marks.length > 0 ? marks.map((mark) => mark.text) : undefined,
    };
  };
};
