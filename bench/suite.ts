/** A bound that a figure should keep. */
export type Target = { atMost: number } | { atLeast: number };

export type Row =
  | {
      kind: "measured";
      measure: string;
      /** Our side and the other, each with its unit. */
      ours: string;
      against: string;
      figure: number;
      unit: "×" | "× faster" | " s" | "";
      /** Weakest first. None for a figure that is only watched. */
      targets: Target[];
    }
  | { kind: "skipped"; measure: string; needs: string };

export interface Suite {
  name: string;
  /** It runs only when it is named. */
  isLong?: boolean;
  run(): Promise<Row[]>;
}

/** A figure from a run that went wrong is no figure. */
export const ensure = (isTrue: boolean, expectation: string): void => {
  if (!isTrue) throw new Error(`expected ${expectation}`);
};
