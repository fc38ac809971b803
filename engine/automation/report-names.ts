import { REPORT_PREFIX } from "../../runtime/github/pr/own-check.ts";
import { type Automation, shortName } from "./automation.ts";

type Named = Pick<Automation, "name" | "home">;

/** An operator's automation and a repository's may have one name, and must not share a report. */
const labelOf = (automation: Named): string =>
  automation.home ? shortName(automation) : `${automation.name} (operator)`;

/** The name of the check run that an automation reports in. */
export const checkName = (automation: Named): string => REPORT_PREFIX + labelOf(automation);

/** The hidden first line by which an automation finds its own comment again. */
export const commentMarker = (automation: Named): string => `<!-- jouet: ${labelOf(automation)} -->`;
