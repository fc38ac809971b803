import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkoutCurrent } from "../../runtime/workspace/git/current.ts";
import { findWorkTree } from "../../runtime/workspace/git/work-tree.ts";
import { checkout } from "./checkout.ts";

const SSH = `echo "$*" >> "$HOME/ssh-calls"
case "$2" in
  github-*) echo "hostname github.com" ;;
  github.com) echo "hostname inside.bastion.example" ;;
  lab) echo "hostname gitlab.example" ;;
  *) echo "hostname $2" ;;
esac`;

const withRemotes = (remotes = {}, options = {}) => {
  const repo = checkout(options);
  repo.program("ssh", SSH);
  for (const [name, url] of Object.entries(remotes)) repo.git("remote", "add", name, url);
  const current = (more = {}) =>
    checkoutCurrent({ ...repo.host(), webHost: "github.com", note: (line) => repo.notes.push(line), ...more });
  const calls = join(repo.home, "ssh-calls");
  return { ...repo, current, sshCalls: () => (existsSync(calls) ? readFileSync(calls, "utf8") : "") };
};

/** A clone of acme/app whose pushes really happen, to a bare repository beside it. */
const clone = () => {
  const repo = withRemotes({ origin: "https://github.com/acme/app.git" });
  repo.git("init", "--bare", join(repo.base, "app.git"));
  repo.git("config", `url.${repo.base}/.insteadOf`, "https://github.com/acme/");
  repo.commit();
  repo.git("push", "-u", "origin", "main");
  return repo;
};

const branch = (name) => ({ kind: "branch", branch: name });

describe("the current repository", () => {
  test.each([
    "https://github.com/acme/app.git",
    "https://github.com/acme/app/",
    "https://www.GitHub.com/acme/app",
    "https://x-access-token:secret@github.com/acme/app.git", // gitleaks:allow
    "git://github.com/acme/app.git",
    "git@github.com:acme/app.git",
    "org-123@github.com:/acme/app",
    "git+ssh://git@github.com/acme/app.git",
    "ssh://git@ssh.github.com:443/acme/app",
  ])("is read from %s, without asking ssh", async (origin) => {
    const repo = withRemotes({ origin });
    expect(await repo.current().repo()).toBe("acme/app");
    expect(repo.sshCalls()).toBe("");
    expect(repo.notes).toEqual([]);
  });

  test("is found behind an ssh alias, which is resolved once", async () => {
    const repo = withRemotes({ origin: "git@github-work:acme/app.js.git" });
    const current = repo.current();
    expect(await current.repo()).toBe("acme/app.js");
    expect(await current.headRepos("main")).toEqual(["acme/app.js"]);
    expect(repo.sshCalls()).toBe("-G github-work\n");
  });

  test("is upstream, then github, then origin, then any other", async () => {
    const names = ["upstream", "github", "origin", "backup"];
    const repo = withRemotes(
      Object.fromEntries(names.toReversed().map((name) => [name, `git@github.com:${name}/app`])),
    );
    for (const name of names) {
      expect(await repo.current().repo()).toBe(`${name}/app`);
      repo.git("remote", "remove", name);
    }
    expect(await repo.current().repo()).toBeUndefined();
    expect(repo.notes).toEqual([]);
  });

  test("follows `gh repo set-default`", async () => {
    const repo = withRemotes({ upstream: "git@github.com:acme/app", origin: "git@github.com:me/app" });
    repo.git("config", "remote.origin.gh-resolved", "base");
    expect(await repo.current().repo()).toBe("me/app");
    repo.git("config", "remote.origin.gh-resolved", "parent/app");
    expect(await repo.current().repo()).toBe("parent/app");
  });

  test("is GH_REPO before any remote, unless that is on another host or malformed", async () => {
    const repo = withRemotes({ origin: "git@github.com:me/app" });
    const withVariable = (GH_REPO) => repo.current({ env: { ...repo.env, GH_REPO } }).repo();
    for (const value of ["acme/lib", "github.com/acme/lib", "https://github.com/acme/lib", "git@github.com:acme/lib"]) {
      expect(await withVariable(value)).toBe("acme/lib");
    }
    await expect(withVariable("ghe.example/acme/lib")).rejects.toThrow("GH_REPO is on ghe.example");
    await expect(withVariable("lib")).rejects.toThrow("GH_REPO must be");
  });

  test("honours the longest url.insteadOf", async () => {
    const repo = withRemotes({ origin: "gh:work/app" });
    repo.git("config", "--global", "url.https://github.com/.insteadOf", "gh:");
    repo.git("config", "--global", "url.git@github.com:acme/.insteadOf", "gh:work/");
    expect(await repo.current().repo()).toBe("acme/app");
  });

  test("is on the Enterprise Server in use, and github.com's for a stand-in on loopback", async () => {
    const repo = withRemotes({ upstream: "git@github.com:public/app", origin: "https://ghe.example:8443/acme/app" });
    expect(await repo.current({ webHost: "ghe.example:8443" }).repo()).toBe("acme/app");
    expect(await repo.current({ webHost: "ghe.example" }).repo()).toBeUndefined();
    expect(await repo.current({ webHost: "127.0.0.1:4000" }).repo()).toBe("public/app");
  });

  test("with no remote on GitHub, the hosts tried are named and no credential is", async () => {
    const repo = withRemotes({
      origin: "git@lab:acme/app.git",
      mirror: "https://me:hunter2@code.example/acme/app",
      typo: "https://hunter2:1/x@github.com/acme/app",
      lookalike: "https://github.com.example/acme/app",
      disk: "/srv/app.git",
    });
    expect(await repo.current().repo()).toBeUndefined();
    expect(repo.notes).toEqual([
      "no git remote is a repository on github.com; tried origin (lab, which ssh resolves to gitlab.example), " +
        "mirror (code.example), typo (no host), lookalike (github.com.example), disk (no host)",
    ]);
  });

  test("a host that looks like an option never reaches ssh", async () => {
    const repo = withRemotes({ origin: "ssh://-Fconfig/acme/app" });
    expect(await repo.current().repo()).toBeUndefined();
    expect(repo.sshCalls()).toBe("");
  });

  test("there is none outside a repository, without a work tree or without git", async () => {
    const outside = withRemotes({}, { init: false });
    expect([await outside.current().repo(), await outside.current().pr()]).toEqual([undefined, undefined]);
    expect(await outside.current({ workTree: undefined }).pr()).toBeUndefined();
    expect(outside.notes).toEqual([]);

    const repo = withRemotes({ origin: "git@github.com:acme/app" });
    repo.onlyPrograms();
    expect(await repo.current().repo()).toBeUndefined();
    expect(repo.notes).toEqual(["the checkout was not read: `git` was not found on PATH"]);
  });

  test("a checkout that git cannot read is reported in git's words", async () => {
    const repo = withRemotes();
    repo.write({ ".git/config": "[remote" });
    expect(await repo.current().repo()).toBeUndefined();
    expect(repo.notes).toEqual([expect.stringContaining("bad config line")]);
  });

  test("the repository, the PR and its head cost two runs of git between them, and none until asked", async () => {
    const repo = clone();
    repo.git("switch", "-c", "fix", "origin/main");
    const trace = join(repo.base, "trace");
    const current = repo.current({ env: { ...repo.env, GIT_TRACE: trace } });
    expect(existsSync(trace)).toBe(false);
    await Promise.all([current.repo(), current.pr(), current.headRepos("fix"), current.repo()]);
    expect(readFileSync(trace, "utf8").match(/built-in: git/g)).toHaveLength(2);
  });
});

describe("the current PR", () => {
  test("is the branch's, even before the first commit, and there is none when detached", async () => {
    const repo = withRemotes();
    repo.git("switch", "-c", "fix/Café.v2");
    expect(await repo.current().pr()).toEqual(branch("fix/Café.v2"));
    repo.commit();
    repo.git("switch", "--detach");
    expect(await repo.current().pr()).toBeUndefined();
  });

  test("in a subdirectory of a linked worktree, is that worktree's branch's", async () => {
    const repo = clone();
    repo.commit("add src", { "src/a.txt": "" });
    const linked = join(repo.base, "linked");
    repo.git("worktree", "add", "-b", "side", linked);
    const workTree = findWorkTree(join(linked, "src"));
    expect(workTree).toEqual({ root: linked, cwd: join(linked, "src") });
    expect(await repo.current({ workTree }).pr()).toEqual(branch("side"));
    expect(await repo.current({ workTree }).repo()).toBe("acme/app");
  });

  test("a branch pushed under another name goes by that name, also after more commits", async () => {
    const repo = clone();
    repo.git("switch", "-c", "wip");
    repo.commit();
    repo.git("push", "-u", "origin", "wip:zoe/fix");
    repo.commit();
    expect(await repo.current().pr()).toEqual(branch("zoe/fix"));
  });

  test("a branch rebased and then pushed under another name goes by that name", async () => {
    const repo = clone();
    repo.git("branch", "wip");
    repo.commit("on main", { a: "" });
    repo.git("switch", "wip");
    repo.commit("on wip", { b: "" });
    repo.git("rebase", "main");
    repo.git("push", "-u", "origin", "wip:zoe/fix");
    expect(await repo.current().pr()).toEqual(branch("zoe/fix"));
  });

  test("a branch renamed after it was pushed keeps its PR", async () => {
    const repo = clone();
    repo.git("switch", "-c", "fix");
    repo.commit();
    repo.git("push", "-u", "origin", "fix");
    repo.git("branch", "-m", "better-name");
    expect(await repo.current().pr()).toEqual(branch("fix"));
  });

  test.each(["simple", "upstream"])(
    "a branch stacked on another PR's is not that PR (push.default %s)",
    async (mode) => {
      const repo = clone();
      repo.git("config", "push.default", mode);
      repo.git("switch", "-c", "part-1");
      repo.commit();
      repo.git("push", "-u", "origin", "part-1");
      repo.git("switch", "-c", "part-2", "origin/part-1");
      expect(await repo.current().pr()).toEqual(branch("part-2"));

      repo.git("switch", "part-1");
      repo.commit();
      repo.git("push");
      repo.git("switch", "part-2");
      repo.git("pull", "--rebase");
      repo.git("branch", "-D", "part-1");
      repo.commit();
      expect(await repo.current().pr()).toEqual(branch("part-2"));
    },
  );

  test.each(["main", "production"])(
    "a branch once pushed straight to the default branch %s is not it",
    async (base) => {
      const repo = clone();
      repo.git("push", "origin", `main:${base}`);
      if (base !== "main") repo.git("remote", "set-head", "origin", base);
      repo.git("switch", "-c", "fix", `origin/${base}`);
      repo.git("branch", "-D", "main");
      repo.commit();
      repo.git("push", "origin", `fix:${base}`);
      expect(await repo.current().pr()).toEqual(branch("fix"));
    },
  );

  test("push.default=upstream and push refspecs give the name that `git push` would use", async () => {
    const repo = clone();
    repo.git("switch", "-c", "wip");
    repo.git("config", "branch.wip.remote", "origin");
    repo.git("config", "branch.wip.merge", "refs/heads/feature");
    expect(await repo.current().pr()).toEqual(branch("wip"));
    repo.git("config", "push.default", "upstream");
    expect(await repo.current().pr()).toEqual(branch("feature"));
    repo.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/zoe/*");
    expect(await repo.current().pr()).toEqual(branch("zoe/wip"));
  });

  test("a fork's `main`, checked out by gh under another name, is the fork's and not ours", async () => {
    const repo = clone();
    repo.git("switch", "-c", "sam/main");
    for (const key of ["remote", "pushRemote"]) repo.git("config", `branch.sam/main.${key}`, "git@github.com:sam/app");
    repo.git("config", "branch.sam/main.merge", "refs/heads/main");
    expect(await repo.current().pr()).toEqual(branch("main"));
    expect(await repo.current().headRepos("main")).toEqual(["sam/app"]);
  });

  test("a branch that tracks a pull ref is that PR, but never the same number in another repository", async () => {
    const repo = clone();
    repo.git("config", "branch.main.merge", "refs/pull/12/head");
    expect(await repo.current().pr()).toEqual({ kind: "number", number: 12 });
    repo.git("remote", "add", "upstream", "git@github.com:parent/app");
    await expect(repo.current().pr()).rejects.toMatchObject({ code: "usage", hint: "name it as acme/app#12" });
  });
});

describe("where a branch is pushed", () => {
  const fork = () =>
    withRemotes({
      upstream: "git@github.com:acme/app",
      origin: "git@github.com:me/app",
      sam: "git@github.com:sam/app",
    });

  test("is origin or the default repository, when it tracks nothing or only a base", async () => {
    const repo = fork();
    expect(await repo.current().headRepos("fix")).toEqual(["me/app", "acme/app"]);
    repo.git("config", "branch.fix.remote", "sam");
    repo.git("config", "branch.fix.merge", "refs/heads/main");
    expect(await repo.current().headRepos("fix")).toEqual(["me/app", "acme/app"]);
  });

  test("is its pushRemote, else remote.pushDefault, else the remote where it tracks its own name", async () => {
    const repo = fork();
    repo.git("config", "branch.fix.remote", "sam");
    repo.git("config", "branch.fix.merge", "refs/heads/fix");
    expect(await repo.current().headRepos("fix")).toEqual(["sam/app"]);
    repo.git("config", "remote.pushDefault", "origin");
    expect(await repo.current().headRepos("fix")).toEqual(["me/app"]);
    repo.git("config", "branch.fix.pushRemote", "upstream");
    expect(await repo.current().headRepos("fix")).toEqual(["acme/app"]);
  });

  test("is the push URL of a remote that fetches from elsewhere", async () => {
    const repo = withRemotes({ origin: "https://github.com/acme/app" });
    repo.git("config", "remote.pushDefault", "origin");
    repo.git("remote", "set-url", "--push", "origin", "git@github.com:me/app");
    expect([await repo.current().repo(), await repo.current().headRepos("fix")]).toEqual(["acme/app", ["me/app"]]);
    repo.git("remote", "set-url", "--push", "origin", "no_push");
    expect(await repo.current().headRepos("fix")).toEqual(["acme/app"]);
  });
});
