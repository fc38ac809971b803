import { DOCS_LANGUAGES } from "../workspace/docs/languages.ts";
import { declareCommand, type Primitive, readsWith } from "./declaration.ts";

export const DOCS_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "jouet.docs.lookup",
    command: "docs",
    about: "Show a dependency's outline or one of its definitions, from its installed sources",
    ...readsWith("fs.read"),
    args: {
      pkg: { type: "string", required: true, help: "The package, as NAME or NAME@VERSION" },
      symbol: { type: "string", help: "A definition or a module, such as `Hono.route` or `de::from_str`" },
    },
    flags: {
      lang: { type: "string", choices: DOCS_LANGUAGES, help: "The language, where several have such a package" },
      budget: { type: "integer", default: "2048", help: "How much to print, in tokens of 4 bytes; 0 for all" },
      private: { type: "switch", help: "Also what is not public" },
    },
    load: async () => (await import("../workspace/docs/lookup.ts")).lookup,
  }),
];
