export interface Repo {
  id: number;
  /** `owner/name`, which can change. */
  name: string;
  /** The ID of the App's installation that covers it, if one does. */
  installation?: number | undefined;
}

export type Permissions = Record<string, "read" | "write">;

/** The repository and permissions that a client needs. With an App, its token has these and no more. */
export interface TokenScope {
  repo: Repo | undefined;
  permissions: Permissions;
  /** Lets the token reach the installation's other repositories too. */
  spansInstallation?: boolean;
}
