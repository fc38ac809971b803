import type { TextRule } from "./rule.ts";

/** Picks the rules whose keywords a text holds, in one pass over it. */
export const keywordFilter = (rules: TextRule[]): ((text: string) => TextRule[]) => {
  const keywords = [...new Set(rules.flatMap((rule) => rule.keywords))].sort((a, b) => b.length - a.length);
  if (keywords.length === 0) return () => rules;
  const any = new RegExp(keywords.map((keyword) => keyword.replace(/\W/g, "\\$&")).join("|"), "g");
  const implied = new Map<string, Set<TextRule>>();
  // Of the keywords that start at one place, only the longest is seen.
  const rulesFor = (seen: string): Set<TextRule> => {
    const found =
      implied.get(seen) ?? new Set(rules.filter((rule) => rule.keywords.some((each) => seen.startsWith(each))));
    implied.set(seen, found);
    return found;
  };
  return (text) => {
    const lower = text.toLowerCase();
    const seen = new Set<string>();
    for (let match = any.exec(lower); match; match = any.exec(lower)) {
      seen.add(match[0]);
      any.lastIndex = match.index + 1;
    }
    const wanted = new Set([...seen].flatMap((keyword) => [...rulesFor(keyword)]));
    return rules.filter((rule) => rule.keywords.length === 0 || wanted.has(rule));
  };
};
