export interface GitSetting {
  /** `system`, `global`, `local`, `worktree` or `command`. */
  scope: string;
  /** As git prints it: lower case, but for the name in the middle. */
  key: string;
  value: string;
}

export type GitConfig = readonly GitSetting[];

export const LIST_CONFIG = ["config", "--list", "--show-scope", "-z"] as const;

export const parseConfig = (listing: string): GitConfig =>
  [...listing.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)].map(([, scope = "", key = "", value = ""]) => ({
    scope,
    key,
    value,
  }));

export const allValues = (config: GitConfig, key: string): string[] =>
  config.filter((setting) => setting.key === key).map(({ value }) => value);

export const lastValue = (config: GitConfig, key: string): string | undefined => allValues(config, key).at(-1);

/** Each `SECTION.NAME.VARIABLE` that is set. */
export const namedValues = (config: GitConfig, section: string, variable: string): { name: string; value: string }[] =>
  config
    .filter(({ key }) => key.startsWith(`${section}.`) && key.endsWith(`.${variable}`))
    .map(({ key, value }) => ({ name: key.slice(section.length + 1, -variable.length - 1), value }));
