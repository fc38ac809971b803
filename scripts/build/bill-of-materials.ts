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

/** A package that was itself bundled, under pnpm, names what went into it in its comments. */
const PNPM_FOLDER = /node_modules\/\.pnpm\/(@?[^@/]+)@([^_/(]+)/g;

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

const withoutRepeats = (components: Component[]): Component[] => [
  ...new Map(components.map((component) => [component.purl ?? component.name, component])).values(),
];

const componentsInside = async ({ folder, sources }: BundledPackage): Promise<Component[]> => {
  const texts = await Promise.all(sources.map((path) => readFile(path, "utf8")));
  const prebundled = texts
    .flatMap((text) => [...text.matchAll(PNPM_FOLDER)])
    .map(([, name = "", version = ""]) => npmComponent(name.replace("+", "/"), { version }));
  const compiled = (IN_WASM[folder] ?? []).map((name): Component => ({ type: "library", name }));
  return withoutRepeats([...compiled, ...prebundled]);
};

/** Writes a CycloneDX document. It has no date or serial number, so that the same build gives the same bytes. */
export const writeBillOfMaterials = async (packages: BundledPackage[], outdir: string): Promise<void> => {
  const ours = JSON.parse(await readFile("package.json", "utf8"));
  const locked: Record<string, Release> = JSON.parse(await readFile("package-lock.json", "utf8")).packages;

  const bundled = await Promise.all(
    packages.map(async (bundledPackage): Promise<Component> => {
      const { folder, manifest } = bundledPackage;
      const lock = locked[folder.slice(folder.indexOf("node_modules/"))];
      const integrity = lock?.version === manifest.version ? lock.integrity : undefined;
      const components = await componentsInside(bundledPackage);
      return { ...npmComponent(manifest.name, { ...manifest, integrity }), ...(components.length && { components }) };
    }),
  );
  const installedBeside = Object.keys(ours.optionalDependencies).map((name): Component => {
    const lock = locked[`node_modules/${name}`];
    if (!lock) throw new Error(`${name} is in package.json and not in package-lock.json`);
    return { ...npmComponent(name, lock), scope: "optional" };
  });

  const document = {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: { component: { ...npmComponent(ours.name, ours), type: "application" } },
    components: withoutRepeats([...bundled, ...installedBeside]),
  };
  await writeFile(`${outdir}/sbom.cdx.json`, `${JSON.stringify(document)}\n`);
};
