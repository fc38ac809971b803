import { createHash } from "node:crypto";

const ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/** The same random-looking text for the same seed. Secrets are put together here, so that no file holds one. */
export const noise = (length, seed = "", alphabet = ALPHANUMERIC) =>
  [...createHash("shake256", { outputLength: length }).update(`${seed}`).digest()]
    .map((byte) => alphabet[byte % alphabet.length])
    .join("");

export const githubToken = (seed = "") => `ghp_${noise(36, seed)}`;

const fence = (word) => `-----${word} RSA PRIVATE KEY-----`;
export const PRIVATE_KEY = [
  fence("BEGIN"),
  `MI${noise(62)}`,
  ...Array.from({ length: 25 }, (_, n) => noise(64, n)),
  fence("END"),
].join("\n");

const url = (scheme) => [scheme, `//deploy:${noise(14, scheme)}@db.example.net/app`].join(":");
const prefixed = (prefixes, length) => prefixes.split(" ").map((prefix) => prefix + noise(length, prefix));

/** For each rule of secretlint's preset, a secret of each form that it knows. */
export const BY_RULE = {
  "1password": [`ops_${btoa(JSON.stringify({ a: noise(92) }))}`],
  anthropic: [`sk-ant-api03-${noise(93)}AA`],
  aws: prefixed("AWS_SECRET_ACCESS_KEY= SecretAccessKey:", 40),
  basicauth: [url("https"), url("ftp")],
  "database-connection-string": ["mongodb+srv", "MYSQL", "postgresql"].map(url),
  databricks: [`dapi${noise(32, "", "0123456789abcdef")}`],
  docker: prefixed("dckr_pat_", 27),
  figma: prefixed("figd_", 40),
  github: [...prefixed("ghp_ gho_ ghu_ ghs_ ghr_", 36), ...prefixed("github_pat_", 82)],
  gitlab: prefixed("glpat-", 20),
  grafana: [...prefixed("glc_", 40), `glsa_${noise(32)}_0123abcd`],
  groq: prefixed("gsk_", 52),
  "hashicorp-vault": [...prefixed("hvs. hvr.", 95), ...prefixed("hvb.", 140)],
  huggingface: [`hf_${noise(34, "", ALPHANUMERIC.slice(0, 52))}`],
  linear: prefixed("lin_api_", 40),
  notion: prefixed("ntn_01234567890", 35),
  npm: prefixed("npm_", 36),
  openai: [`sk-${noise(20)}T3BlbkFJ${noise(20)}`],
  privatekey: [PRIVATE_KEY],
  sendgrid: [`SG.${noise(22)}.${noise(43)}`],
  shopify: prefixed("shppa_ shpca_ shpat_ shpss_", 32),
  slack: [
    ...prefixed("xoxb-1 xapp-1", 0).map((start) => `${start}-23-${noise(24, start)}`),
    `https://hooks.slack.com/services/T01/B02/${noise(24)}`,
  ],
  vercel: prefixed("vcp_ vci_ vca_ vcr_ vck_", 24),
};

/** Those that count only in a file of a certain name. */
export const BY_FILE = {
  ".npmrc": `//registry.example/:_authToken=${noise(30, "npmrc")}`,
  "package.json": `{ "a": "https://${noise(40, "oauth")}${":x-oauth-basic"}@github.com/a/b" }`,
  "account.json": JSON.stringify({ private_key_id: "1", private_key: PRIVATE_KEY }),
};
