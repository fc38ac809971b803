import * as z from "zod/mini";
import type { RegistryClient } from "../client/client.ts";

export interface Release {
  version: string;
  license?: string | undefined;
  repository?: string | undefined;
  yanked?: true | undefined;
  yanked_reason?: string | undefined;
  deprecated?: string | undefined;
}

export interface RegistryListing {
  /** As the registry spells it. */
  name: string;
  latest: string;
  /** The version asked for, else the latest. Absent if there is no such version. */
  release: Release | undefined;
}

export interface Registry {
  /** What a package's name can be. Nothing else gets into a URL. */
  names: RegExp;
  lookUp(client: RegistryClient, name: string, version: string | undefined): Promise<RegistryListing | undefined>;
  search?(client: RegistryClient, name: string): Promise<{ name: string; recentDownloads: number }[]>;
}

/** A schema for fields that packages' authors fill in: anything but non-empty text counts as absent. */
export const someText = z.catch(z.optional(z.string().check(z.minLength(1))), undefined);
