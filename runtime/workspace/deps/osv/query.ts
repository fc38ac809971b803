import * as z from "zod/mini";
import { JouetError } from "../../../base/errors.ts";
import type { RegistryClient } from "../client/client.ts";
import { type Advisory, advisoriesOf, OSV_NAMES, OsvRecord, type PackageVersion } from "./advisory.ts";

const BATCH = 1000;
const MOST_PAGES = 100;

const BatchResponse = z.object({
  results: z.array(
    z.object({ vulns: z.optional(z.array(z.object({ id: z.string() }))), next_page_token: z.optional(z.string()) }),
  ),
});

interface Question {
  subject: PackageVersion;
  ids: Set<string>;
  token?: string | undefined;
}

const queryOf = ({ subject: { ecosystem, name, version }, token }: Question): object => ({
  package: { ecosystem: OSV_NAMES[ecosystem], name },
  version: ecosystem === "go" ? version.replace(/^v/, "") : version,
  page_token: token,
});

/** Each package has pages of its own, and only those with pages left are asked about again. */
const collectIds = async (client: RegistryClient, questions: Question[]): Promise<void> => {
  let open = questions;
  for (let page = 0; open.length > 0; page++) {
    if (page === MOST_PAGES) throw new JouetError("remote", `OSV's answer has more than ${MOST_PAGES} pages`);
    const schema = BatchResponse.check(
      z.refine(({ results }) => results.length === open.length, "it leaves packages out"),
    );
    const answer = await client.json("osv", "v1/querybatch", schema, { queries: open.map(queryOf) });
    if (!answer) throw new JouetError("remote", "OSV's API is not at its URL", { hint: "check JOUET_OSV_URL" });
    for (const [at, { vulns = [], next_page_token }] of answer.results.entries()) {
      const question = open[at] as Question;
      for (const { id } of vulns) question.ids.add(id);
      question.token = next_page_token;
    }
    open = open.filter(({ token }) => token);
  }
};

/** An advisory whose record is missing is still reported, by its ID. */
const recordOf = async (client: RegistryClient, id: string): Promise<OsvRecord> =>
  (await client.json("osv", `v1/vulns/${encodeURIComponent(id)}`, OsvRecord)) ?? OsvRecord.parse({ id });

/** Each package's advisories, in the packages' order. */
export const findAdvisories = async (client: RegistryClient, subjects: PackageVersion[]): Promise<Advisory[][]> => {
  const questions = subjects.map((subject): Question => ({ subject, ids: new Set() }));
  for (let at = 0; at < questions.length; at += BATCH) await collectIds(client, questions.slice(at, at + BATCH));
  const all = [...new Set(questions.flatMap(({ ids }) => [...ids]))];
  const records = new Map(await Promise.all(all.map(async (id) => [id, await recordOf(client, id)] as const)));
  return questions.map(({ subject, ids }) =>
    advisoriesOf(
      [...ids].map((id) => records.get(id) as OsvRecord),
      subject,
    ),
  );
};
