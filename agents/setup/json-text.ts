import { type Node, parseTree } from "jsonc-parser";
import { BYTE_ORDER_MARK, type Bytes } from "../../runtime/workspace/edit/bytes.ts";

export type Path = (string | number)[];

const endOf = ({ offset, length }: Node): number => offset + length;

/** Of two equal keys the last counts, as it does for `JSON.parse`. */
const childOf = (node: Node | undefined, step: string | number): Node | undefined =>
  typeof step === "number"
    ? node?.children?.[step]
    : node?.children?.findLast(({ children }) => children?.[0]?.value === step)?.children?.[1];

/**
 * A JSON file that is edited in place, where `remove` is the exact inverse of `append`.
 * jsonc-parser's own edits are not: they format the lines around them again.
 */
export class JsonText {
  #text: Bytes;
  readonly #mark: Bytes;
  readonly #newline: string;
  /** One level of indentation. It is empty for a file on one line. */
  readonly #step: string;

  constructor(bytes: Bytes) {
    this.#mark = bytes.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    this.#text = bytes.slice(this.#mark.length);
    this.#newline = bytes.includes("\r\n") ? "\r\n" : "\n";
    this.#step = bytes.match(/^[ \t]+(?=")/m)?.[0] ?? (/^\s*\{"/.test(this.#text) ? "" : "  ");
  }

  get bytes(): Bytes {
    return this.#mark + this.#text;
  }

  get value(): unknown {
    return JSON.parse(this.#text);
  }

  #find(path: Path): Node | undefined {
    return path.reduce(childOf, parseTree(this.#text));
  }

  #node(path: Path): Node {
    const node = this.#find(path);
    if (node) return node;
    throw new Error(`there is no ${path.join(".")}`);
  }

  #splice(from: number, to: number, text: string): void {
    this.#text = this.#text.slice(0, from) + text + this.#text.slice(to);
  }

  /** A line break, and the indentation of the line that `node` starts on. */
  #breakAt({ offset }: Node): string {
    const line = this.#text.slice(this.#text.lastIndexOf("\n", offset) + 1, offset);
    return this.#step && this.#newline + line.match(/^[ \t]*/)?.[0];
  }

  /** The white space inside an empty object or list. Undefined for anything else. */
  spaceInside(path: Path): string | undefined {
    const node = this.#find(path);
    return node?.children?.length === 0 ? this.#text.slice(node.offset + 1, endOf(node) - 1) : undefined;
  }

  setSpaceInside(path: Path, space: string): void {
    const node = this.#node(path);
    this.#splice(node.offset + 1, endOf(node) - 1, space);
  }

  /** Adds an item to a list, or with `key` a member to an object. */
  append(path: Path, value: unknown, key?: string): void {
    const parent = this.#node(path);
    const last = parent.children?.at(-1);
    const lead = last ? this.#breakAt(last) : this.#breakAt(parent) + this.#step;
    const name = key === undefined ? "" : `${JSON.stringify(key)}:${this.#step && " "}`;
    const item = lead + name + JSON.stringify(value, null, this.#step).replaceAll("\n", lead);
    if (last) this.#splice(endOf(last), endOf(last), `,${item}`);
    else this.setSpaceInside(path, item + this.#breakAt(parent));
  }

  /** Gives an object's member a string or a number, leaving it alone if it has that value. */
  set(path: Path, key: string, value: string | number): void {
    const node = this.#find([...path, key]);
    if (!node) this.append(path, value, key);
    else if (node.value !== value) this.#splice(node.offset, endOf(node), JSON.stringify(value));
  }

  remove(path: Path): void {
    const node = this.#node(path);
    const item = node.parent?.type === "property" ? node.parent : node;
    const siblings = item.parent?.children ?? [];
    const [before, after] = [-1, 1].map((by) => siblings[siblings.indexOf(item) + by]);
    if (before) this.#splice(endOf(before), endOf(item), "");
    else if (after) this.#splice(item.offset, after.offset, "");
    else this.setSpaceInside(path.slice(0, -1), "");
  }
}
