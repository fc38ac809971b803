import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { checkOut, DIST, type User, withUser } from "../../scripts/demo/user.ts";
import type { Row, Suite } from "../suite.ts";
import { BARE_NODE, node, race, ratio, type Side } from "../timing.ts";

const ROUNDS = 7;
const ROOT = join(import.meta.dirname, "../..");

const lookup = (words: string, shows: string, exit = 0): Side => ({
  name: `\`docs ${words}\``,
  script: node(join(DIST, "jouet.cjs"), "docs", ...words.split(" ")),
  shows: [shows],
  exit,
});

const timeLookups = async (user: User): Promise<Row[]> => {
  checkOut(user, "main");
  copyFileSync(join(ROOT, "package-lock.json"), join(user.cwd, "package-lock.json"));
  symlinkSync(join(ROOT, "node_modules"), join(user.cwd, "node_modules"));
  const [bare, ...lookups] = await race(user, ROUNDS, [
    BARE_NODE,
    lookup("p-limit", "function pLimit"),
    lookup("p-limit limitFunction", "p-limit.limitFunction"),
    lookup("zod", "more:"),
    lookup("zod ZodString.min", "zod.ZodString.min"),
    lookup("zod noSuchName", "has no public", 3),
  ]);
  return lookups.map((timed) => ratio(timed, bare));
};

export const docs: Suite = { name: "docs", run: () => withUser(timeLookups) };
