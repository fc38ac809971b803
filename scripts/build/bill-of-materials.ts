import { readFile, writeFile } from "node:fs/promises";
import { GRAMMARS } from "../../runtime/workspace/code/syntax/file-types.ts";
import { type BundledPackage, LUAU_PACKAGE } from "./bundled.ts";
import { GRAMMAR_PACKAGE } from "./grammars.ts";

/** The fields of a CycloneDX component that we fill in. */
interface Component {
  type: "application" | "library";
  name: string;
  version?: string;
  purl?: string;
  description?: string;
  scope?: "optional";
  licenses?: [{ expression: string }];
  hashes?: [{ alg: "SHA-512"; content: string }];
  /** What is inside this one. */
  components?: Component[];
}

/** An entry of package-lock.json, or a package.json. */
interface Release {
  version: string;
  license?: string | undefined;
  integrity?: string | undefined;
}

/** What was compiled into a package's wasm. The packages do not say which versions. */
const IN_WASM: Record<string, string[]> = {
  [LUAU_PACKAGE]: ["Luau", "Emscripten", "musl"],
  [GRAMMAR_PACKAGE]: Object.keys(GRAMMARS).map((grammar) => `tree-sitter-${grammar}`),
};

const npmComponent = (name: string, { version, license, integrity }: Release): Component => ({
  type: "library",
  name,
  version,
  purl: `pkg:npm/${name.replace("@", "%40")}@${encodeURIComponent(version)}`,
  ...(license && { licenses: [{ expression: license }] }),
  ...(integrity?.startsWith("sha512-") && {
    hashes: [{ alg: "SHA-512", content: Buffer.from(integrity.slice("sha512-".length), "base64").toString("hex") }],
  }),
});

/** Writes a CycloneDX document. It has no date or serial number, so that the same build gives the same bytes. */
export const writeBillOfMaterials = async (
  packages: BundledPackage[],
  external: string[],
  outdir: string,
): Promise<void> => {
  const ours = JSON.parse(await readFile("package.json", "utf8"));
  const locked: Record<string, Release> = JSON.parse(await readFile("package-lock.json", "utf8")).packages;

  const bundled = packages.map(({ folder, manifest }): Component => {
    const lock = locked[folder.slice(folder.indexOf("node_modules/"))];
    const integrity = lock?.version === manifest.version ? lock.integrity : undefined;
    const components = IN_WASM[folder]?.map((name): Component => ({ type: "library", name }));
    return { ...npmComponent(manifest.name, { ...manifest, integrity }), ...(components && { components }) };
  });
  const installedBeside = external.map((name): Component => {
    const lock = locked[`node_modules/${name}`];
    if (!lock) throw new Error(`${name} is in package.json and not in package-lock.json`);
    const description = "Not bundled: npm installs it. This is the version that was tested.";
    return {
      ...npmComponent(name, lock),
      description,
      ...(name in ours.optionalDependencies && { scope: "optional" }),
    };
  });

  const document = {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: { component: { ...npmComponent(ours.name, ours), type: "application" } },
    // A package that is installed and also has files in the bundle is listed once, as bundled.
    components: [...new Map([...installedBeside, ...bundled].map((each) => [each.purl, each])).values()],
  };
  await writeFile(`${outdir}/sbom.cdx.json`, `${JSON.stringify(document)}\n`);
};
