import * as z from "zod/mini";
import { canonicalName } from "../packages/ecosystem.ts";
import { type Registry, type Release, someText } from "./registry.ts";

const Info = z.object({
  name: z.string(),
  version: z.string(),
  license: someText,
  license_expression: someText,
  classifiers: z.nullish(z.array(z.string())),
  project_urls: z.nullish(z.record(z.string(), z.string())),
  yanked: z.optional(z.boolean()),
  yanked_reason: someText,
});
type Info = z.infer<typeof Info>;
const Project = z.object({ info: Info });

/** `license` often holds the licence's whole text. */
const licenseOf = ({ license_expression, license = "", classifiers }: Info): string | undefined =>
  license_expression ??
  license.match(/^.{1,80}$/)?.[0] ??
  classifiers
    ?.find((each) => each.startsWith("License ::"))
    ?.split(" :: ")
    .at(-1);

const releaseOf = (info: Info): Release => ({
  version: info.version,
  license: licenseOf(info),
  repository: Object.entries(info.project_urls ?? {}).find(([label]) =>
    /^(source|repository|github|code)/i.test(label),
  )?.[1],
  yanked: info.yanked || undefined,
  yanked_reason: info.yanked_reason,
});

export const pypi: Registry = {
  names: /^[a-z\d][\w.-]*$/i,
  async lookUp(client, name, version) {
    const ask = async (rest: string) =>
      (await client.json("pypi", `pypi/${canonicalName("pypi", name)}/${rest}`, Project))?.info;
    const latest = await ask("json");
    if (!latest) return undefined;
    const found = !version || version === latest.version ? latest : await ask(`${version}/json`);
    return { name: latest.name, latest: latest.version, release: found && releaseOf(found) };
  },
};
