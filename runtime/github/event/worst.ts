import { EXIT } from "../../base/errors.ts";

/** From best to worst. Any other code is a failure, and worse than these. */
const MILD: number[] = [EXIT.ok, EXIT.waiting, EXIT.act];

const rank = (code: number): number => (MILD.includes(code) ? MILD.indexOf(code) : MILD.length);

/** The exit code of several runs together: the first of the worst. */
export const worstExitCode = (codes: number[]): number =>
  codes.reduce((worst, code) => (rank(code) > rank(worst) ? code : worst), EXIT.ok);
