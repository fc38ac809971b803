import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { git } from "../action/runner.ts";
import { ROOT, scratch, write } from "../support/cli.ts";

// What a release is made against in the tests, in place of GitHub and npm.

export const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
export const NPM_TOKEN = "npm-token-for-the-stand-in";

export const script = (path, body) => {
  chmodSync(write(path, `#!/bin/sh\n${body}\n`), 0o755);
  return path;
};

/** A bare clone of `source`. `refuse(ref)` makes pushes to that ref fail until `refuse()` is called. */
export const bareOrigin = (source) => {
  const path = scratch();
  git(source, "clone", "--bare", source, path);
  return {
    path,
    tags: () => git(path, "tag").split("\n").filter(Boolean),
    at: (ref) => git(path, "rev-parse", ref),
    refuse: (ref = "") => script(join(path, "hooks/update"), `[ "$1" != "${ref}" ]`),
  };
};

/** An npm registry on loopback that holds one package. `refusals` maps a method to the status that it gets. */
export const standInRegistry = async () => {
  const packument = { name: MANIFEST.name, versions: {}, "dist-tags": {} };
  const [tarballs, refusals] = [[], {}];
  const answer = async (request) => {
    if (refusals[request.method]) return [refusals[request.method], { error: "refused" }];
    if (request.url !== `/${MANIFEST.name}`) return [404, {}];
    if (request.method === "GET") return Object.keys(packument.versions).length ? [200, packument] : [404, {}];
    if (request.headers.authorization !== `Bearer ${NPM_TOKEN}`) return [401, {}];
    const sent = await json(request);
    if (Object.keys(sent.versions).some((version) => packument.versions[version])) return [403, {}];
    Object.assign(packument.versions, sent.versions);
    Object.assign(packument["dist-tags"], sent["dist-tags"]);
    tarballs.push(Buffer.from(Object.values(sent._attachments)[0].data, "base64"));
    return [200, {}];
  };
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;

  // The real npm, with this registry. Signing needs GitHub's OIDC token and Sigstore, so it is noted and turned off.
  const bin = scratch();
  const calls = write(join(bin, "calls"), "");
  const npmrc = write(join(bin, "npmrc"), `//${host}/:_authToken=\${NODE_AUTH_TOKEN}\n`);
  const npm = execFileSync("sh", ["-c", "command -v npm"], { encoding: "utf8" }).trim();
  script(
    join(bin, "npm"),
    `echo "$*" >> "${calls}"
    exec "${npm}" "$@" --provenance=false --registry=http://${host}/ --userconfig="${npmrc}" --cache="${bin}/cache" \\
      --offline=false --fetch-retries=0 --update-notifier=false`,
  );
  const publishCalls = () => readFileSync(calls, "utf8").match(/^publish .*/gm) ?? [];
  return { packument, tarballs, refusals, bin, publishCalls };
};

/** npm's settings under which better-sqlite3 downloads neither its binary nor Node's headers, and so compiles. */
export const NO_SQLITE_DOWNLOADS = {
  npm_config_better_sqlite3_binary_host: "file:///no-downloads",
  npm_config_nodedir: join(process.execPath, "../.."),
};

/** npm's settings under which better-sqlite3 takes the binary that this checkout has, as if it had downloaded it. */
export const prebuiltSqlite = () => {
  const [folder, sqlite] = [scratch(), join(ROOT, "node_modules/better-sqlite3")];
  const { version } = JSON.parse(readFileSync(join(sqlite, "package.json"), "utf8"));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  execFileSync("tar", ["-czf", join(folder, name), "-C", sqlite, "build/Release/better_sqlite3.node"]);
  return { ...NO_SQLITE_DOWNLOADS, npm_config_better_sqlite3_local_prebuilds: folder };
};
