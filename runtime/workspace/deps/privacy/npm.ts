import { JouetError } from "../../../base/errors.ts";
import type { Env, Host } from "../../../base/host.ts";
import { parseToml } from "../../../base/text/toml.ts";
import { filesUpward } from "../packages/project-files.ts";
import { homeOf, readSettings } from "./settings.ts";

/** A registry that some package manager is told to use: for one `@scope`, or without one for all the rest. */
export interface RegistrySetting {
  scope: string | undefined;
  url: string;
}

type Table = Record<string, unknown> | undefined;
type Reader = (text: string, path: string) => RegistrySetting[] | Promise<RegistrySetting[]>;

const settingOf = (scope: string | undefined, url: unknown): RegistrySetting[] =>
  typeof url === "string" && url ? [{ scope: scope?.replace(/^@?/, "@").toLowerCase(), url }] : [];

/** `@scope:registry=URL`, or in Yarn Classic's file `"@scope:registry" "URL"`. */
const fromLines: Reader = (text) =>
  text.split("\n").flatMap((line) => {
    const [, scope, url] = line.trim().match(/^["']?(?:(@[^:]+):)?registry["']?[\s=]+["']?([^\s"']+)/i) ?? [];
    return settingOf(scope, url);
  });

const fromBerry: Reader = async (text, path) => {
  const { parseYaml } = await import("../../../base/text/yaml.ts");
  try {
    const settings = parseYaml(text) as Table;
    // A scope with settings but no server is one that needs a login on the usual registry.
    const scopes = Object.entries((settings?.npmScopes ?? {}) as Record<string, Table>);
    return [
      ...settingOf(undefined, settings?.npmRegistryServer),
      ...scopes.flatMap(([scope, table]) => settingOf(scope, table?.npmRegistryServer ?? "a login")),
    ];
  } catch {
    throw new JouetError("usage", `${path} is not YAML, so it is not known which packages are private`);
  }
};

const fromBun: Reader = (text, path) => {
  const install = parseToml(text, path).install as Table;
  const urlOf = (value: unknown): unknown => (value as Table)?.url ?? value;
  const scopes = Object.entries(install?.scopes ?? {}).flatMap(([scope, value]) => settingOf(scope, urlOf(value)));
  return [...settingOf(undefined, urlOf(install?.registry)), ...scopes];
};

const READERS: Record<string, Reader> = {
  ".npmrc": fromLines,
  ".yarnrc": fromLines,
  ".yarnrc.yml": fromBerry,
  "bunfig.toml": fromBun,
  ".bunfig.toml": fromBun,
};

const fromVariables = (env: Env): RegistrySetting[] =>
  Object.entries(env).flatMap(([name, url]) => {
    const match = name.match(/^(?:p?npm_config_(?:(@.+):)?registry|yarn_(?:npm_)?registry(?:_server)?)$/i);
    return match ? settingOf(match[1], url) : [];
  });

type SettingsHost = Pick<Host, "env" | "workTree">;

const settingsFiles = ({ env, workTree }: SettingsHost): { name: string; path: string; text: string }[] => {
  const names = Object.keys(READERS);
  return [
    ...(workTree ? filesUpward(workTree, names) : []),
    ...names.map((name) => ({ name, path: `~/${name}`, text: readSettings(homeOf(env), name) })),
    // actions/setup-node writes its settings there.
    { name: ".npmrc", path: "", text: readSettings(env.NPM_CONFIG_USERCONFIG || env.npm_config_userconfig) },
  ].filter(({ text }) => text);
};

/** Every setting of the project's and the user's, whichever of them would win. */
export const registrySettings = async (host: SettingsHost): Promise<RegistrySetting[]> => {
  const read = settingsFiles(host).map(({ name, text, path }) => (READERS[name] as Reader)(text, path));
  return [...fromVariables(host.env), ...(await Promise.all(read)).flat()];
};

const LOGIN = /registry\.(npmjs\.org|yarnpkg\.com)\/:_|^\s*_auth|npmAuth(Token|Ident)|\btoken\s*=/m;
const LOGIN_VARIABLE = /^(npm_token|node_auth_token|yarn_npm_auth_token|npm_config_.*(_auth|token))$/i;

/** Whether the user may be signed in to npm's own registry, without which no restricted package is installed. */
export const hasNpmLogin = (host: SettingsHost): boolean =>
  Object.keys(host.env).some((name) => LOGIN_VARIABLE.test(name)) ||
  settingsFiles(host).some(({ text }) => LOGIN.test(text));
