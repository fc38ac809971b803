import type { Rules } from "./rules.ts";
import { nodesOf, type PrNode, type RawPr } from "./wire.ts";

export interface Reviews {
  /** `approved`, `changes_requested` or `review_required`. */
  review: string | undefined;
  /** What the rules still ask for, where that is known. */
  awaitedReview: string | undefined;
}

/** One of a file's owners is enough, and the requests to the others stay open. Only GitHub knows who owns what. */
export const mayLackCodeOwner = (node: PrNode, rules: Rules): boolean =>
  rules.needsCodeOwners &&
  node.reviewDecision !== "APPROVED" &&
  nodesOf(node.reviewRequests).some(({ asCodeOwner }) => asCodeOwner);

/** What the rules ask for and the PR lacks, by our own count. */
const shortfall = ({ node, hasOwnersApproval }: RawPr, rules: Rules, approvals: number): string | undefined => {
  const isApproved = node.reviewDecision === "APPROVED";
  // GitHub may count an approval that it does not list among the writers', such as an App's.
  const given = Math.max(approvals, isApproved ? 1 : 0);
  if (given < rules.approvals) {
    return rules.approvals === 1 ? "an approving review" : `${rules.approvals} approving reviews; it has ${given}`;
  }
  return mayLackCodeOwner(node, rules) && !hasOwnersApproval ? "a code owner's approving review" : undefined;
};

/** GitHub gives no decision where no review is required, and may give none to a viewer who is exempt. */
export const reviewsOf = (reading: RawPr, rules: Rules): Reviews => {
  const { node } = reading;
  const states = nodesOf(node.latestOpinionatedReviews).map(({ state }) => state);
  const decision = node.reviewDecision ?? ["CHANGES_REQUESTED", "APPROVED"].find((state) => states.includes(state));
  const isCounted = node.state === "OPEN" && node.latestOpinionatedReviews && decision !== "CHANGES_REQUESTED";
  const approvals = states.filter((state) => state === "APPROVED").length;
  const awaitedReview = isCounted ? shortfall(reading, rules, approvals) : undefined;
  return { review: awaitedReview ? "review_required" : decision?.toLowerCase(), awaitedReview };
};
