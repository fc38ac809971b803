import { PRIMITIVES } from "../primitives/index.ts";
import { COMMON_TYPES, luauType, RESULT_TYPES } from "../primitives/luau-types.ts";
import { JOUE_FUNCTIONS, JOUE_HELPERS, JOUE_TYPES, JOUE_VALUES } from "./joue-module.ts";

interface Member {
  path: string[];
  about: string;
  type: string;
}

const groupByHead = (members: Member[]): Map<string, Member[]> => {
  const groups = new Map<string, Member[]>();
  for (const {
    path: [head = "", ...path],
    ...rest
  } of members) {
    groups.set(head, [...(groups.get(head) ?? []), { path, ...rest }]);
  }
  return groups;
};

const tableType = (members: Member[], margin: string): string => {
  const lines = [...groupByHead(members)].flatMap(([name, group]) => {
    const leaf = group.find(({ path }) => path.length === 0);
    return leaf ? [`-- ${leaf.about}`, `${name}: ${leaf.type},`] : [`${name}: ${tableType(group, `${margin}\t`)},`];
  });
  return `{\n${lines.map((line) => `${margin}\t${line}\n`).join("")}${margin}}`;
};

/** `joue types`: a definitions file for luau-lsp or luau-analyze. */
export const luauDefinitions = (): string => {
  const members = [
    ...JOUE_VALUES,
    ...JOUE_HELPERS,
    ...JOUE_FUNCTIONS,
    ...PRIMITIVES.map((primitive) => ({
      name: primitive.name,
      about: `${primitive.about}. Needs ${primitive.capability ?? "no capability"}.`,
      type: luauType(primitive),
    })),
  ].map(({ name, about, type }) => ({ path: name.split("."), about, type }));
  const globals = [...groupByHead(members)].map(([name, group]) => `declare ${name}: ${tableType(group, "")}`);
  // A routine can only name the types that a definitions file exports.
  const types = [COMMON_TYPES, JOUE_TYPES, RESULT_TYPES].map((text) => text.trim().replace(/^type /gm, "export $&"));
  return [...types, ...globals].join("\n\n");
};
