import * as is from "../../runtime/github/api/shape.ts";
import { DAY_MS, DISPOSABLE, Entries } from "./entries.ts";

/** By ID: the App's installations whose webhooks are known to arrive. A holiday's silence does not undo that. */
export const heardInstallations = new Entries("heard installation", is.number, { ...DISPOSABLE, lifeMs: 14 * DAY_MS });
