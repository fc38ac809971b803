import * as z from "zod/mini";
import type { RegistryClient } from "../client/client.ts";
import { directivesOf, withVerb } from "../lockfiles/go.ts";
import { compareVersions, highestVersion, isPrerelease } from "../packages/versions.ts";
import { type Registry, someText } from "./registry.ts";

const Info = z.object({ Version: z.string(), Origin: z.nullish(z.object({ URL: someText })) });

/** The proxy protocol writes a capital as `!` and its small letter. */
const escaped = (text: string): string => text.replace(/[A-Z]/g, (letter) => `!${letter.toLowerCase()}`);

/** As the go command prefers: a release, else a prerelease, and one from before the module had a go.mod last. */
const latestOf = (versions: string[]): string | undefined => {
  const modern = versions.filter((each) => !each.endsWith("+incompatible"));
  return (
    highestVersion(modern.filter((each) => !isPrerelease(each))) ?? highestVersion(modern) ?? highestVersion(versions)
  );
};

const retractionsOf = (goMod: string): ((version: string) => boolean) => {
  const ranges = withVerb(directivesOf(goMod), "retract").map((words) => words.join(" ").match(/v[\w.+-]+/g) ?? []);
  return (version) =>
    ranges.some(
      ([low, high = low]) => low && high && compareVersions(low, version) <= 0 && compareVersions(version, high) <= 0,
    );
};

/** The comment must be on the `module` line or just above it. */
const deprecationOf = (goMod: string): string | undefined => {
  const lines = goMod.split("\n").map((line) => line.trim());
  const at = lines.findIndex((line) => /^module\b/.test(line));
  const from = lines.findLastIndex((line, index) => index < at && !line.startsWith("//")) + 1;
  const comment = lines.slice(from, at + 1).map((line) => line.match(/\/\/(.*)/)?.[1]?.trim() ?? "");
  const [, after] = comment.join("\n").split(/^Deprecated:/m);
  return after === undefined ? undefined : after.split("\n\n")[0]?.trim().replaceAll("\n", " ") || "deprecated";
};

const versionsOf = async (client: RegistryClient, module: string): Promise<string[]> => {
  const listed = (await client.text("go", `${module}/@v/list`))?.match(/^v\d[\w.+-]*/gm);
  // A module with no tag has only a pseudo-version.
  return listed ?? (await client.json("go", `${module}/@latest`, Info))?.Version.match(/^v\d[\w.+-]*$/) ?? [];
};

export const go: Registry = {
  names: /^\w[\w.-]*(\/[\w~-][\w.~-]*)*$/,
  async lookUp(client, name, version) {
    const module = escaped(name);
    const versions = await versionsOf(client, module);
    const newest = latestOf(versions);
    if (!newest) return undefined;
    const goMod = (await client.text("go", `${module}/@v/${escaped(newest)}.mod`)) ?? "";
    const isRetracted = retractionsOf(goMod);
    const latest = latestOf(versions.filter((each) => !isRetracted(each))) ?? newest;
    const wanted = version?.replace(/^(?=\d+\.)/, "v") ?? latest;
    const found = await client.json("go", `${module}/@v/${escaped(wanted)}.info`, Info);
    const release = found && {
      version: found.Version,
      repository: found.Origin?.URL,
      yanked: isRetracted(found.Version) || undefined,
      deprecated: deprecationOf(goMod),
    };
    return { name, latest, release };
  },
};
