import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { checkOut, DIST, save, type User, withUser } from "../../scripts/demo/user.ts";
import type { Row, Suite } from "../suite.ts";
import { BARE_NODE, node, race, ratio, runOnce, type Side, type Timed } from "../timing.ts";

const ROUNDS = { quick: 15, slow: 1 };
const ROOT = join(import.meta.dirname, "../..");
/** A file is hashed again at each query until it is this old. */
const SETTLE_MS = 2100;
const CALLERS = node(join(DIST, "jouet.cjs"), "graph", "callers", "probed");
const SHOWS = ["1 caller:"];

const ROUTINE = `--- about: Count a symbol's callers
--- capabilities: fs.read
return { examples = { {} }, run = function()
	print(jouet.code.callers({ "probed" }).json.symbols[1].total .. " caller:")
end }
`;

const fill = async (user: User, count: number): Promise<void> => {
  const sources = ["runtime", "engine", "service", "agents", "cli", "fixtures"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => join(folder, file)),
  );
  checkOut(user, "main");
  for (let n = 1; n < count; n++) {
    const source = sources[n % sources.length] as string;
    save(user, `widgets/copy${Math.floor(n / sources.length)}/${source}`, readFileSync(join(ROOT, source), "utf8"));
  }
  save(user, "widgets/target.ts", "const probed = () => 1;\nprobed();\n");
  save(user, ".config/jouet/routines/count.luau", ROUTINE);
  await runOnce(user, { name: "git", script: "git add --all", shows: [] });
  await setTimeout(SETTLE_MS);
};

const measure = (count: number) => async (user: User) => {
  await fill(user, count);
  const side = (what: string, script: string): Side => ({
    name: `${count.toLocaleString("en")} files, ${what}`,
    script,
    shows: SHOWS,
  });
  const routine = node(join(DIST, "joue.cjs"), "count");
  const [cold, coldRoutine] = await race(user, ROUNDS.slow, [
    side("cold", `rm -rf ~/.cache; ${CALLERS}`),
    side("cold, from a routine", `rm -rf ~/.cache; ${routine}`),
  ]);
  const [warm, warmRoutine, bare] = await race(user, ROUNDS.quick, [
    side("warm", CALLERS),
    side("warm, from a routine", routine),
    BARE_NODE,
  ]);
  const [edited] = await race(user, ROUNDS.slow, [side("after an edit", `echo ';' >> target.ts; ${CALLERS}`)]);
  return { cold, coldRoutine, warm, warmRoutine, edited, bare };
};

const inSeconds = (timed: Timed, atMost?: number): Row => ({
  ...ratio(timed, timed, ...(atMost ? [{ atMost }] : [])),
  against: "",
  figure: timed.ms / 1000,
  unit: " s",
});

const run = async (): Promise<Row[]> => {
  const few = await withUser(measure(1000));
  const many = await withUser(measure(10_000));
  return [
    inSeconds(few.cold, 5),
    inSeconds(few.coldRoutine, 5),
    ratio(few.warm, few.bare, { atMost: 6 }),
    ratio(few.warmRoutine, few.bare, { atMost: 6 }),
    inSeconds(few.edited),
    ...(["cold", "warm", "edited"] as const).map((key) =>
      ratio(many[key], { ...few[key], name: "1,000" }, { atMost: 10 }),
    ),
  ];
};

export const graph: Suite = { name: "graph", run };
