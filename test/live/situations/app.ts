import { appClient, withAppToken } from "../app.ts";
import type { Situation } from "../situation.ts";
import type { Stage } from "../stage.ts";
import { splitName, statusOf } from "../target.ts";
import { ON_LABEL, openPrWith } from "../workflows.ts";
import { BY_LABEL, openLabelledForkPr } from "./job-token.ts";
import { addRuleset } from "./rules.ts";

interface Delivery {
  id: string;
  guid: string;
  event: string;
  redelivery: boolean;
  repository_id: number | null;
}

/** The App's latest deliveries about the scratch repository, newest first. Their IDs do not fit in a number. */
const deliveriesOf = async ({ target }: Stage, repositoryId: number): Promise<Delivery[]> => {
  const { data } = await (await appClient(target)).request("GET /app/hook/deliveries", {
    per_page: 100,
    request: { parseSuccessResponseBody: false },
  });
  const text = await new Response(data as unknown as ReadableStream).text();
  const deliveries: Delivery[] = JSON.parse(text.replace(/"id":\s*(\d+)/g, '"id":"$1"'));
  return deliveries.filter(({ repository_id }) => repository_id === repositoryId);
};

export const appSituations: Situation[] = [
  {
    name: "app-fork-activity",
    question: "Can an App's token for one repository read a fork's pushes, and so land its labelled PR?",
    needs: ["JOUET_LIVE_APP_ID", "JOUET_LIVE_FORK"],
    async observe(stage) {
      const { target } = stage;
      const pr = await openLabelledForkPr(stage);
      return withAppToken(target, async (token) => {
        const reading = target.clientFor(token).rest.repos.listActivities(splitName(target.settings.fork ?? ""));
        const activity = (await reading.then(statusOf, statusOf)) ?? null;
        return { activity, ...(await stage.land(pr, { flags: BY_LABEL, token })) };
      });
    },
  },
  {
    name: "app-workflow-file",
    question: "What is a token without `workflows` shown of a PR that edits a workflow file?",
    needs: ["JOUET_LIVE_APP_ID"],
    async observe(stage) {
      const pr = await openPrWith(stage, { on: ON_LABEL, jobs: { test: { steps: [{ run: "true" }] } } });
      return withAppToken(stage.target, (token) => stage.land(pr, { token }));
    },
  },
  {
    name: "app-enqueue",
    question: "Can an App's token that has only the permissions to land add a PR to a merge queue?",
    needs: ["JOUET_LIVE_APP_ID", "an organisation's repository", "a public repository"],
    promised: { result: "queued" },
    async observe(stage) {
      // A queue that waits for a second PR, so that the first is not merged while we look.
      const parameters = {
        check_response_timeout_minutes: 60,
        grouping_strategy: "ALLGREEN",
        max_entries_to_build: 5,
        max_entries_to_merge: 5,
        merge_method: "SQUASH",
        min_entries_to_merge: 2,
        min_entries_to_merge_wait_minutes: 60,
      } as const;
      await addRuleset(stage, { type: "merge_queue", parameters });
      const pr = await stage.openPr();
      const landed = await withAppToken(stage.target, (token) => stage.land(pr, { token }));
      return { ...landed, queue: (await stage.read(pr, "isInMergeQueue")).fields };
    },
  },
  {
    name: "app-redelivery",
    question: "Does an App land a PR, and is a webhook that it asks for again delivered under the same GUID?",
    needs: ["an App whose webhook gets pull_request"],
    promised: { merged: true },
    async observe(stage) {
      const { target } = stage;
      const pr = await stage.openPr();
      const landed = await withAppToken(target, (token) => stage.land(pr, { token }));
      const repositoryId = (await target.admin.rest.repos.get(target.name)).data.id;
      const original = await target.waitFor("a delivery; is the App's webhook active?", async () =>
        (await deliveriesOf(stage, repositoryId)).find(
          ({ event, redelivery }) => event === "pull_request" && !redelivery,
        ),
      );
      const asked = await (await appClient(target)).request(`POST /app/hook/deliveries/${original.id}/attempts`);
      const repeat = await target.poll(async () =>
        (await deliveriesOf(stage, repositoryId)).find(({ guid, redelivery }) => guid === original.guid && redelivery),
      );
      return { ...landed, redeliveryStatus: asked.status, redeliveredWithSameGuid: repeat !== undefined };
    },
  },
];
