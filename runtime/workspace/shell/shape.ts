import type { CompoundList, If, Statement, SyntaxNode } from "unbash";
import { baseName, parseScript, type Word, wordsOf } from "./parse.ts";
import { isSubcommand } from "./subcommands.ts";
import { withoutWrappers } from "./wrappers.ts";

const ARG = "<arg>";
const UNPARSED = "<unparsed>";
const LONGEST_SHAPE = 500;
const PROGRAM = /^([A-Za-z_][\w.+-]{0,63}|[.:[])$/;
const FLAG = /^(?:(--|-[A-Za-z]{1,3}|--[a-z][a-z0-9-]{0,31})$|(--[a-z][a-z0-9-]{0,31})=)/;
const SECRET = /^-{0,2}(gh[opsu]_|github_pat_|glpat-|sk-|xox|AKIA)|^(?=.*\d)[\w+/=-]{24,}$/;

const kept = (word: string): string => (SECRET.test(word) ? "<redacted>" : word);

const programShape = ({ value, isLiteral }: Word): string => {
  const name = baseName(value);
  return (isLiteral || value === "[") && PROGRAM.test(name) ? kept(name) : ARG;
};

/** By the word as it was written: one in quotes is a value, whatever it looks like. */
const flagShape = ({ text }: Word): string | undefined => {
  const [, bare, valued] = text.match(FLAG) ?? [];
  return bare ? kept(bare) : valued && `${kept(valued)}=<v>`;
};

const commandShape = ([program, ...args]: Word[]): string => {
  if (!program) return "";
  const shape = [programShape(program)];
  // The words that a subcommand would follow, until a positional ends them.
  let parent = shape[0];
  let isAfterFlag = false;
  for (const word of args) {
    const flag = flagShape(word);
    if (flag || isAfterFlag) shape.push(flag ?? ARG);
    else {
      parent = parent && isSubcommand(parent, word.text) ? `${parent} ${word.text}` : undefined;
      shape.push(parent ? word.text : ARG);
    }
    isAfterFlag = flag !== undefined && !flag.includes("=");
  }
  return shape.join(" ");
};

/** A command that is only assignments has no shape, and its operator goes with it. */
const joined = (nodes: readonly SyntaxNode[], operators: readonly string[]): string =>
  nodes.map(nodeShape).reduce((left, shape, at) => {
    return left && shape ? `${left} ${operators[at - 1]} ${shape}` : left || shape;
  }, "");

/** Each statement with the `;` or `&` that ends it. */
const listShape = ({ commands }: { commands: readonly Statement[] }): string =>
  commands
    .flatMap(({ command, background }) => {
      const shape = nodeShape(command);
      return shape ? `${shape}${background ? " &" : ";"}` : [];
    })
    .join(" ");

const openShape = (list: { commands: readonly Statement[] }): string => listShape(list).replace(/;$/, "");

const bodyShape = (body: CompoundList): string => `do ${listShape(body)} done`;

const ifShape = (node: If): string => {
  const branches = [node, ...node.elif].map(({ clause, then }) => `${listShape(clause)} then ${listShape(then)}`);
  return `if ${branches.join(" elif ")}${node.else ? ` else ${listShape(node.else)}` : ""} fi`;
};

const nodeShape = (node: SyntaxNode): string => {
  switch (node.type) {
    case "Command":
      return commandShape(withoutWrappers(wordsOf(node)));
    case "AndOr":
      return joined(node.commands, node.operators);
    case "Pipeline":
      return (
        (node.prefixes.some(({ type }) => type === "Negation") ? "! " : "") + joined(node.commands, node.operators)
      );
    case "Redirected":
      return nodeShape(node.command);
    case "Subshell":
      return `(${openShape(node.body)})`;
    case "BraceGroup":
      return `{ ${listShape(node.body)} }`;
    case "If":
      return ifShape(node);
    case "While":
      return `${node.kind} ${listShape(node.clause)} ${bodyShape(node.body)}`;
    case "For":
    case "Select":
      return `${node.type.toLowerCase()} ${ARG} in ${ARG}…; ${bodyShape(node.body)}`;
    case "ArithmeticFor":
      return `for ((${ARG})); ${bodyShape(node.body)}`;
    case "Case":
      return `case ${ARG} in ${node.items.map(({ body }) => `${ARG}) ${openShape(body)};; `).join("")}esac`;
    case "Function":
      return `${ARG}() ${nodeShape(node.body)}`;
    case "TestCommand":
      return `[[ ${ARG} ]]`;
    default:
      return ARG;
  }
};

/** A command line without its values: `cd web && npm run e2e` is `cd <arg> && npm run <arg>`. */
export const shapeOf = (text: string): string => {
  const script = parseScript(text);
  const shape = script ? openShape(script) : UNPARSED;
  return shape.length > LONGEST_SHAPE ? `${shape.slice(0, shape.lastIndexOf(" ", LONGEST_SHAPE))} …` : shape;
};
