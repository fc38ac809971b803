import { join } from "node:path";
import { commitAll } from "../action/runner.ts";
import { routine, scratch, write } from "../support/cli.ts";

export const FILES = {
  "jouet-plugin.toml": 'name = "chores"\ndescription = "Our chores"\n',
  "README.md": "Skipped",
  "routines/greet.luau": `\ufeff--- name: greet\n${routine('print("héllo")')}`.replaceAll("\n", "\r\n"),
  "routines/relay.luau": routine('joue.call("chores/greet", {}) print("relayed")', { examples: "{}" }),
};

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

export const pluginFolder = (files = FILES) => {
  const folder = scratch();
  for (const [path, content] of Object.entries(files)) write(join(folder, path), content);
  return folder;
};

export const pluginRepository = (files = FILES) => {
  const folder = pluginFolder(files);
  return { folder, url: `file://${folder}`, commit: commitAll(folder) };
};

export const pinText = ({ url, commit, digest, dir }) =>
  `[plugin.chores]\ngit = "${url}"\nrev = "${commit}"\ndigest = "${digest}"\n${dir ? `dir = "${dir}"\n` : ""}`;

/** What `plugin add` pins for these files. */
export const digestFor = async ({ jouet }, files = FILES) => {
  const env = { HOME: scratch() };
  return (await jouet("plugin", "add", pluginFolder(files), "--yes", "--json", { env })).json.digest;
};
