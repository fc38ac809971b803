import { extname } from "node:path";
import { rules as presetRules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Fragment, Hit, Rule } from "./rule.ts";

// The rules are called directly. Their usual runner, @secretlint/core, keeps a profile of every call for good,
// and takes time that grows with the square of the files and of the findings.

type Data = Record<string, string>;
type Messages = Record<string, { en(data: Data): string }>;

interface Report {
  range: [number, number];
  message: { description: string; secret: string | undefined };
}

interface PresetRule {
  meta: { id: string };
  create(context: object, options: object): { file(source: object): void };
}

/** Every match of a rule holds one of its keywords. A rule that is not listed runs on every text. */
const KEYWORDS: Record<string, string[]> = {
  "1password": ["ops_ey"],
  anthropic: ["sk-ant-"],
  aws: ["accesskey", "access_key"],
  basicauth: ["://"],
  "database-connection-string": ["mongodb", "mysql", "postgres"],
  databricks: ["dapi"],
  docker: ["dckr_pat_"],
  figma: ["figd_"],
  gcp: ["private_key_id"],
  github: ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
  gitlab: ["glpat-"],
  grafana: ["glc_", "glsa_"],
  groq: ["gsk_"],
  "hashicorp-vault": ["hvs.", "hvb.", "hvr."],
  huggingface: ["hf_"],
  linear: ["lin_api_"],
  notion: ["ntn_"],
  npm: ["npm_", "_authtoken=", "x-oauth-basic"],
  openai: ["t3blbkfj"],
  privatekey: ["private key"],
  sendgrid: ["sg."],
  shopify: ["shppa_", "shpca_", "shpat_", "shpss_"],
  slack: ["xox", "xapp-", "hooks.slack.com"],
  vercel: ["vcp_", "vci_", "vca_", "vcr_", "vck_"],
};

/** A message quotes its secret, so it is made without any of its data but the token's type. */
const createTranslator =
  (messages: Messages) =>
  (id: string, { typeName = "", FILE_NAME: _, ...secrets }: Data): Report["message"] => ({
    description: messages[id]?.en({ typeName }).replace(/^found |: .*/g, "") ?? id,
    secret: Object.values(secrets)[0],
  });

/** Some rules give a range that has the secret's length but starts at the name before it. */
const hitOf = (text: string, { range: [from, to], message: { description, secret } }: Report): Hit => {
  const start = secret ? text.indexOf(secret, from) : from;
  return { start, end: start + to - from, description };
};

const run = (rule: PresetRule, { path, text }: Fragment): Hit[] => {
  const hits: Hit[] = [];
  const context = { createTranslator, report: (report: Report) => hits.push(hitOf(text, report)) };
  // Given `.p12`, a rule would open the file itself and hash it as often as the file asks.
  rule.create(context, {}).file({ content: text, filePath: path, ext: extname(path).replace(".p12", "") });
  return hits;
};

const KEY_STORE: Rule = {
  kind: "name",
  id: "pkcs12-file",
  description: "PKCS #12 key store",
  fits: (path) => /\.(p12|pfx)$/i.test(path),
};

export const DEFAULT_RULES: Rule[] = [
  ...(presetRules as unknown as PresetRule[]).flatMap((rule): Rule[] => {
    const id = rule.meta.id.replace("@secretlint/secretlint-rule-", "");
    if (id === "filter-comments") return [];
    return [{ kind: "text", id, keywords: KEYWORDS[id] ?? [], find: (fragment) => run(rule, fragment) }];
  }),
  KEY_STORE,
];
