import { formatAge } from "../base/text/duration.ts";
import type { GitHubResponse } from "../github/api/exchange.ts";
import { type Finding, ok, problemsOr, warning } from "./finding.ts";

interface Quota {
  limit: number;
  remaining: number;
  resetsAt: number;
}

const UNITS: Record<string, string> = { core: "REST requests", graphql: "GraphQL points" };
const LOW_SHARE = 0.1;

/** Learns the token's quota from the headers of answers that were wanted anyway. */
export class QuotaMeter {
  readonly #lowest = new Map<string, Quota>();

  record({ headers }: GitHubResponse): void {
    const unit = UNITS[headers["x-ratelimit-resource"] ?? ""];
    const remaining = Number(headers["x-ratelimit-remaining"]);
    if (!unit || !(remaining < (this.#lowest.get(unit)?.remaining ?? Infinity))) return;
    const limit = Number(headers["x-ratelimit-limit"]);
    this.#lowest.set(unit, { limit, remaining, resetsAt: Number(headers["x-ratelimit-reset"]) * 1000 });
  }

  findings(now: number): Finding[] {
    const quotas = [...this.#lowest]
      .map(([unit, quota]) => ({ ...quota, text: `${quota.remaining} of ${quota.limit} ${unit}`, unit }))
      .sort((a, b) => a.unit.localeCompare(b.unit));
    // Enterprise Server has no limits unless its administrator sets them.
    if (quotas.length === 0) return [ok("quota", "GitHub reports no rate limit")];
    const low = quotas
      .filter(({ remaining, limit }) => remaining < limit * LOW_SHARE)
      .map(({ text, resetsAt }) =>
        warning(
          "quota",
          `only ${text} are left; the quota resets in ${formatAge(Math.max(0, resetsAt - now))}`,
          "find what else spends this token's quota, or land with an App's token, which has its own",
        ),
      );
    return problemsOr(low, ok("quota", `${quotas.map(({ text }) => text).join(" and ")} are left this hour`));
  }
}
