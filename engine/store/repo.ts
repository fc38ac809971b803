/** A repository as stored values name it. */
export interface StoredRepo {
  id: number;
  name: string;
  installation?: number | undefined;
}
