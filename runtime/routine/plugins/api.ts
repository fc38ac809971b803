import { posix } from "node:path";
import { JouetError } from "../../base/errors.ts";
import { sameName } from "../../base/text/words.ts";
import type { GitHub } from "../../github/api/client.ts";
import * as is from "../../github/api/shape.ts";
import { encodePath } from "../../github/api/target.ts";
import { parseRemoteUrl } from "../../workspace/git/remote-url.ts";
import { collect, type PluginEntry, type PluginFiles } from "./contents.ts";
import type { GitPin } from "./pins.ts";

const Content = is.object({
  name: is.string,
  type: is.string,
  size: is.number,
  encoding: is.nullish(is.string),
  content: is.nullish(is.string),
});
type Content = is.Infer<typeof Content>;

const KINDS: Record<string, PluginEntry["kind"]> = { file: "file", dir: "folder", symlink: "symlink" };

/** `owner/name`, if the address is that of a repository on this GitHub. */
export const repoOn = (github: GitHub, url: string): string | undefined => {
  const remote = parseRemoteUrl(url);
  if (!remote) return undefined;
  const { webHost } = github.connection.endpoints;
  const isHere = remote.ssh
    ? sameName(remote.hostname, webHost.replace(/:\d+$/, ""))
    : sameName(remote.hostname + (remote.port ? `:${remote.port}` : ""), webHost);
  return isHere ? remote.repo : undefined;
};

export const readThroughApi = (github: GitHub, repo: string, { rev, dir = "" }: GitPin): Promise<PluginFiles> => {
  const place = `${repo} at ${rev.slice(0, 12)}`;
  const get = async (path: string): Promise<Content | Content[]> => {
    const whole = posix.join("/", dir, path).replace(/\/$/, "");
    const url = `/repos/${repo}/contents${encodePath(whole)}?ref=${rev}`;
    const found = await github.find(url, is.anything);
    if (Array.isArray(found)) return is.checked(is.array(Content), found, `GET ${url}`);
    if (found !== undefined) return is.checked(Content, found, `GET ${url}`);
    throw new JouetError("not_found", `cannot find ${whole.slice(1) || "the plugin"} in ${place}`, {
      hint: "a private repository needs a token that can read it",
    });
  };
  // In base64, since the raw form would be decoded as text, and the digest is of bytes.
  const bytesOf = async (path: string): Promise<Buffer> => {
    const [file] = [await get(path)].flat();
    if (file?.encoding === "base64") return Buffer.from(file.content ?? "", "base64");
    throw new JouetError("precondition", `cannot read ${path} in ${place}: it must be a file of 1 MiB at most`);
  };
  return collect({
    place,
    list: async (folder) =>
      [await get(folder)].flat().map(({ name, type, size }) => ({
        name,
        size,
        id: posix.join(folder, name),
        kind: KINDS[type] ?? "submodule",
      })),
    async read(paths) {
      const contents: Buffer[] = [];
      for (const path of paths) contents.push(await bytesOf(path));
      return contents;
    },
  });
};
