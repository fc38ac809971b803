import { relative, resolve, sep } from "node:path";
import { assertInside, realPathInside } from "../../base/fs/paths.ts";
import { tapedText } from "../../base/fs/read.ts";
import { type Host, taped, type WorkTree, workTreeOf } from "../../base/host.ts";
import { toBytes, toText } from "./bytes.ts";
import { type FileOpener, openAt } from "./disk.ts";

const fromRoot = (root: string, absolute: string): string => relative(root, absolute).replaceAll(sep, "/");

const openInside =
  ({ root, cwd }: WorkTree): FileOpener =>
  async (path, purpose) => {
    const absolute = resolve(cwd, path);
    return openAt(absolute, realPathInside(root, absolute, path, purpose));
  };

/** Tells a recording of each file, so that its fixture needs no work tree. */
const openAndRecord = (host: Host): FileOpener => {
  const { root, cwd } = workTreeOf(host);
  return async (path, purpose) => {
    const opened = await openInside({ root, cwd })(path, purpose);
    const { entry } = opened;
    if (cwd !== root) await taped(host, ["fs", "cwd"], async () => fromRoot(root, cwd));
    await tapedText(host, fromRoot(root, resolve(cwd, path)), () =>
      typeof entry === "string" ? undefined : toText(entry.bytes),
    );
    return opened;
  };
};

const openRecorded =
  (host: Host, { root, cwd }: WorkTree): FileOpener =>
  async (path, purpose) => {
    const real = resolve(cwd, path);
    assertInside(root, real, path, purpose);
    const text = await tapedText(host, fromRoot(root, real), () => undefined);
    return { real, entry: text === undefined ? "missing" : { bytes: toBytes(text) }, isLink: false };
  };

/** A routine's files: the work tree's, or under a fixture that holds files, those. */
export const routineOpener = (host: Host): FileOpener => {
  const { example } = host;
  if (example?.hasFiles) return openRecorded(host, workTreeOf(example));
  if (example) return openInside(workTreeOf(example));
  return host.tape ? openAndRecord(host) : openInside(workTreeOf(host));
};
