import { expect, test } from "vitest";
import { findEndpoints } from "../../runtime/github/api/endpoints.ts";
import { userCredentials } from "../../runtime/github/api/user-token.ts";
import { checkout } from "./checkout.ts";

// Like gh, it repeats a token variable in place of the token that it has stored.
const GH = `variables="$GH_TOKEN$GITHUB_TOKEN$GH_ENTERPRISE_TOKEN$GITHUB_ENTERPRISE_TOKEN"
[ -n "$variables" ] && echo "$variables" || echo "stored:$*"`;

const user = (variables, gh: string | null = GH) => {
  const place = checkout({ init: false });
  place.onlyPrograms();
  if (gh) place.program("gh", gh);
  const env = { ...place.env, ...variables };
  const { signal, output } = place.host();
  return userCredentials({ env, endpoints: findEndpoints(env), signal, note: output.note });
};

/** Every token that a GitHub which rejects them all is sent. */
const tokensSent = async (credentials) => {
  const sent = [];
  try {
    for (;;) {
      sent.push(await credentials.token());
      await credentials.rejected(sent.at(-1));
    }
  } catch (error) {
    expect(error).toMatchObject({ exitCode: 5 });
    return sent;
  }
};

const ALL = {
  JOUET_GITHUB_TOKEN: "jouet",
  GH_TOKEN: " gh\n",
  GITHUB_TOKEN: "github",
  GH_ENTERPRISE_TOKEN: "gh-enterprise",
  GITHUB_ENTERPRISE_TOKEN: "github-enterprise",
};

test("stale tokens give way one by one, last to the one that gh has stored", async () => {
  expect(await tokensSent(user(ALL))).toEqual(["jouet", "gh", "github", "stored:auth token --hostname github.com"]);
});

test("an Enterprise Server named by GH_HOST is never sent the tokens of github.com", async () => {
  expect(await tokensSent(user({ ...ALL, GH_HOST: "ghe.example" }))).toEqual([
    "jouet",
    "gh-enterprise",
    "github-enterprise",
    "stored:auth token --hostname ghe.example",
  ]);
});

test.each([{ GITHUB_API_URL: "https://ghe.example/api/v3", GH_HOST: "ghe.example" }, { GH_HOST: "acme.ghe.com" }])(
  "GITHUB_TOKEN is the right token with %j",
  async (variables) => {
    expect(await user({ ...variables, GITHUB_TOKEN: "github" }).token()).toBe("github");
  },
);

test.each([
  ["not installed", null],
  ["logged out", "echo 'no oauth token'; exit 1"],
])("with no variable and gh %s, the error says how to get a token", async (_, gh) => {
  await expect(user({}, gh).token()).rejects.toMatchObject({
    message: "no GitHub token found",
    hint: "set GH_TOKEN, or run `gh auth login`",
  });
});
