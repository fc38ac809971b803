import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyChange } from "../../agents/setup/change.ts";
import { userInCheckout } from "../git/user.ts";
import { scratch, write } from "../support/cli.ts";

const SERVERS = { mcpServers: { jouet: { type: "stdio", command: "jouet", args: ["mcp"] } } };
const SKILL = ".claude/skills/jouet/SKILL.md";
const text = (path) => readFileSync(path, "utf8");

const claudeUser = async () => {
  const { me, root, jouet } = await userInCheckout();
  return {
    home: me.home,
    root,
    own: join(me.home, ".claude.json"),
    setup: (...words) => jouet("setup", "claude", ...words),
  };
};

test("each scope gets the server and the skill, and uninstall leaves no trace", async () => {
  const { home, root, own, setup } = await claudeUser();
  const traces = () => [home, root].flatMap((folder) => readdirSync(folder)).filter((name) => /claude|mcp/.test(name));
  for (const words of [[], ["--project"], ["--shared"]]) await setup(...words);
  expect(JSON.parse(text(own))).toEqual({ ...SERVERS, projects: { [root]: SERVERS } });
  expect(statSync(own).mode & 0o777).toBe(0o600);
  expect(JSON.parse(text(join(root, ".mcp.json")))).toEqual(SERVERS);
  for (const folder of [home, root]) expect(text(join(folder, SKILL))).toMatch(/^---\nname: jouet\n/);
  expect((await setup()).stdout).not.toMatch(/created|updated/);
  await setup("--uninstall");
  expect(JSON.parse(text(own))).toEqual({ projects: { [root]: SERVERS } });
  await setup("--project", "--uninstall");
  expect(traces()).toEqual([]);
});

test.each(['{"key":"sk-private","mcpServers":{ }}', '{\r\n\t"mcpServers": {"x": {}},\r\n\t"key": "sk-private é"\r\n}'])(
  "Claude Code's own file is never shown, and is left byte for byte: %j",
  async (before) => {
    const { own, setup } = await claudeUser();
    write(own, before);
    const { stdout } = await setup("--dry-run");
    expect([stdout.includes(`would update ${own}`), stdout.includes("sk-private")]).toEqual([true, false]);
    await setup();
    expect(JSON.parse(text(own))).toMatchObject(SERVERS);
    await setup("--uninstall");
    expect(text(own)).toBe(before);
  },
);

test("a user's own skill and server of the same name are left alone", async () => {
  const { home, own, setup } = await claudeUser();
  const files = [write(join(home, SKILL), "mine"), write(own, { mcpServers: { jouet: { command: "/opt/jouet" } } })];
  const before = files.map(text);
  for (const words of [[], ["--uninstall"]]) {
    await setup(...words);
    expect(files.map(text)).toEqual(before);
  }
});

test.each(["{", '{"mcpServers": []}'])("%j as the servers' file stops setup before it writes", async (broken) => {
  const { home, own, setup } = await claudeUser();
  write(own, broken);
  expect(await setup()).toMatchObject({ code: 4, stderr: expect.stringContaining(own) });
  expect([text(own), existsSync(join(home, ".claude"))]).toEqual([broken, false]);
});

test("a skill that the user has added to is neither replaced nor removed", async () => {
  const { home, setup } = await claudeUser();
  await setup();
  const mine = `${text(join(home, SKILL))}Always land with --squash.\n`;
  write(join(home, SKILL), mine);
  for (const words of [[], ["--uninstall"]]) {
    expect((await setup(...words)).stdout).toContain("is not as setup wrote it");
    expect(text(join(home, SKILL))).toBe(mine);
  }
});

test.each([
  ["replaced", "{}", '{"a":1}'],
  ["removed", "{}", undefined],
  ["created", undefined, "{}"],
])("a file that is saved after setup read it is not %s", async (_, before, after) => {
  const path = write(join(scratch(), "settings.json"), "saved");
  await expect(applyChange({ path, before, after })).rejects.toMatchObject({ code: "precondition" });
  expect(text(path)).toBe("saved");
});
