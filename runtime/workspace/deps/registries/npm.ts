import * as z from "zod/mini";
import { type Registry, someText } from "./registry.ts";

/** `"MIT"` or `{ "type": "MIT" }`. */
const textOrField = (field: string) =>
  z.pipe(
    z.transform((value: unknown) => (value as Record<string, unknown> | null)?.[field] ?? value),
    someText,
  );

const Version = z.object({
  version: z.string(),
  license: z.optional(textOrField("type")),
  repository: z.optional(textOrField("url")),
  deprecated: someText,
});

const Search = z.object({
  objects: z.array(
    z.object({ package: z.object({ name: z.string() }), downloads: z.optional(z.object({ monthly: z.number() })) }),
  ),
});

export const npm: Registry = {
  names: /^(@\w[\w.-]*\/[\w.-]*\w[\w.-]*|\w[\w.-]*)$/,
  async lookUp(client, name, version) {
    // The document of all of a package's versions can take tens of megabytes.
    const ask = (wanted: string) => client.json("npm", `${name.replace("/", "%2F")}/${wanted}`, Version);
    const latest = await ask("latest");
    if (!latest) return undefined;
    const found = !version || version === latest.version ? latest : await ask(version);
    const release = found && { ...found, repository: found.repository?.replace(/^git\+|\.git$/g, "") };
    return { name, latest: latest.version, release };
  },
  async search(client, name) {
    const found = await client.json("npm", `-/v1/search?size=20&text=${encodeURIComponent(name)}`, Search);
    return (found?.objects ?? []).map((each) => ({
      name: each.package.name,
      recentDownloads: each.downloads?.monthly ?? 0,
    }));
  },
};
