/**
 * Who goes first when GitHub's limits run short. `merge` is for landing a PR and for the gates that a landing awaits.
 * `sweep` is for looking for work that no event asked for.
 */
export type Priority = "merge" | "normal" | "sweep";
