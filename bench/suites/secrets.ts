import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { checkOut, DIST, save, type User, withUser } from "../../scripts/demo/user.ts";
import type { Row, Suite } from "../suite.ts";
import { node, race, ratio, type Side, type Timed } from "../timing.ts";

const ROUNDS = 3;
const SOURCES = ["execa/lib", "hono/dist", "zod/src"];
const TOKEN = ["ghp", "x7Kq2mVb9RtY4wLz8NcD3fHj6PsA1uGe5XoI"].join("_");

/** Real code, 4.5 MB in all. */
const thousandSources = (): string[] =>
  SOURCES.map((folder) => join(import.meta.dirname, "../../node_modules", folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .filter((path) => /\.[jt]s$/.test(path))
    .slice(0, 1000)
    .map((path) => readFileSync(path, "utf8"));

const timeScans = (count: number, ruleSets: Record<string, string[]>) => async (user: User) => {
  checkOut(user, "main");
  const sources = thousandSources();
  for (let n = 1; n < count; n++) save(user, `widgets/src/${n % 50}/${n}.ts`, sources[n % sources.length] ?? "");
  save(user, "widgets/leak.ts", TOKEN);
  const sides = Object.entries(ruleSets).map(
    ([rules, words]): Side => ({
      name: `${count.toLocaleString("en")} files, ${rules}`,
      script: node(join(DIST, "jouet.cjs"), "secrets", "scan", ...words),
      exit: 1,
      shows: ["leak.ts:1", `in ${count} files`],
    }),
  );
  return race(user, ROUNDS, sides);
};

const run = async (): Promise<Row[]> => {
  const data = process.env.CONFORMANCE_DATA;
  const ruleSets = {
    "the default rules": [],
    ...(data && { "gitleaks' rules": ["--config", resolve(data, "gitleaks.toml")] }),
  };
  const fewer = await withUser(timeScans(1000, ruleSets));
  const more = await withUser(timeScans(10_000, ruleSets));
  const rows = fewer.flatMap((timed, at): Row[] => [
    { ...ratio(timed, timed, { atMost: 1 }), against: "", figure: timed.ms / 1000, unit: " s" },
    ratio(more[at] as Timed, { ...timed, name: "1,000" }, { atMost: 10 }),
  ]);
  return data ? rows : [...rows, { kind: "skipped", measure: "gitleaks' rules", needs: "CONFORMANCE_DATA" }];
};

export const secrets: Suite = { name: "secrets", run };
