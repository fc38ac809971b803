import * as z from "zod/mini";
import { type Registry, someText } from "./registry.ts";

const Crate = z.object({
  crate: z.object({ name: z.string(), max_version: z.string(), max_stable_version: someText, repository: someText }),
  versions: z.array(z.object({ num: z.string(), yanked: z.boolean(), yank_message: someText, license: someText })),
});

const Search = z.object({ crates: z.array(z.object({ name: z.string(), recent_downloads: z.nullish(z.number()) })) });

const withoutBuild = (version: string): string => version.replace(/\+.*/, "");

export const cargo: Registry = {
  names: /^\w[\w-]*$/,
  async lookUp(client, name, version) {
    const answer = await client.json("cargo", `api/v1/crates/${name}`, Crate);
    if (!answer) return undefined;
    const { crate, versions } = answer;
    // With every version yanked, `max_version` is 0.0.0.
    const usable = versions.some(({ yanked }) => !yanked) ? (crate.max_stable_version ?? crate.max_version) : undefined;
    const latest = usable ?? versions[0]?.num ?? crate.max_version;
    const found = versions.find(({ num }) => withoutBuild(num) === withoutBuild(version ?? latest));
    const release = found && {
      version: found.num,
      license: found.license,
      repository: crate.repository,
      yanked: found.yanked || undefined,
      yanked_reason: found.yank_message,
    };
    return { name: crate.name, latest, release };
  },
  async search(client, name) {
    const found = await client.json("cargo", `api/v1/crates?per_page=20&q=${name}`, Search);
    return (found?.crates ?? []).map((each) => ({ name: each.name, recentDownloads: each.recent_downloads ?? 0 }));
  },
};
