import { VERSION } from "../../runtime/base/version.ts";
import { listRoutines } from "../../runtime/routine/listing.ts";
import { userCatalog } from "../host/catalog.ts";
import { type Command, commandList, runCommand, textOutcome } from "../program/command.ts";
import { printOutcome } from "../program/process.ts";

/** `joue` with flags alone. */
export const BARE: Command = {
  command: "",
  about: "Run routines: small sandboxed Luau programs for GitHub chores",
  flags: {
    list: { type: "switch", help: "List every routine, where it comes from and what it reaches" },
    version: { type: "switch", help: "Print the version" },
  },
  run: async ({ version }) => (version ? textOutcome(`joue ${VERSION}`) : listRoutines(userCatalog())),
};

export const JOUE_COMMANDS: Command[] = [
  {
    command: "test",
    about: "Run routines' examples against their recorded answers",
    args: { name: { type: "string", help: "The routine; all of them if left out" } },
    async run({ name }) {
      const [{ testRoutines }, { cliHost }] = await Promise.all([
        import("../../runtime/routine/examples/test.ts"),
        import("../host/host.ts"),
      ]);
      return testRoutines({ host: cliHost(), catalog: userCatalog() }, name as string | undefined);
    },
  },
  {
    command: "types",
    about: "Print the Luau type definitions of the primitives",
    run: async () => textOutcome((await import("../../runtime/routine/definitions.ts")).luauDefinitions()),
  },
  {
    command: "new",
    about: "Start a routine, with an example and a fixture",
    args: { name: { type: "string", required: true, help: "Lowercase words joined by dashes" } },
    flags: { repo: { type: "switch", help: "Put it in this repository's .jouet/routines, not among your own" } },
    run: async ({ name, repo }) => (await import("./new.ts")).newRoutine(name as string, repo as boolean),
  },
];

const overview = (): string => `${BARE.about}

Usage: joue NAME [ARGS...]

${commandList([
  { command: "NAME [ARGS...]", about: "Run a routine; `joue NAME --help` says what it takes" },
  { command: "--list", about: "List every routine, where it comes from and what it reaches" },
  ...JOUE_COMMANDS,
  { command: "--version", about: "Print the version" },
])}

Every routine also takes:

${commandList([
  { command: "--json", about: "Print one JSON document instead of text" },
  { command: "--record FILE", about: "Save the run's answers as a fixture, and print the example that replays it" },
  { command: "--event FILE", about: "Run as if this webhook payload had started it" },
])}`;

export const runOwn = async (words: string[]): Promise<number> => {
  const [first = "", second, ...rest] = words;
  if (first === "help" && second && second !== "help" && !second.startsWith("-")) {
    return (await import("./joue-dispatch.ts")).joue([second, "--help", ...rest]);
  }
  const command = JOUE_COMMANDS.find(({ command }) => command === first);
  if (command) return runCommand("joue", command, words.slice(1));
  if (["help", "--help", "-h"].some((word) => words.includes(word)))
    return printOutcome(textOutcome(overview()), false);
  return runCommand("joue", BARE, first === "-V" ? ["--version"] : words);
};
