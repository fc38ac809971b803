export interface Repo {
  id: number;
  /** `owner/name`, which can change. */
  name: string;
  /** Where the App is installed on it. */
  installation?: number | undefined;
}

export type Permissions = Record<string, "read" | "write">;

/** What a client is for. With an App, its token can do this and no more. */
export interface Grant {
  repo: Repo | undefined;
  permissions: Permissions;
  /** Lets it reach the installation's other repositories too. */
  isWide?: boolean;
}
