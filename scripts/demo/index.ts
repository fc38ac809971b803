import { messageOf } from "../../runtime/base/errors.ts";
import { land } from "./land.ts";
import { queue } from "./queue.ts";
import { service } from "./service.ts";
import { type Chapter, heading } from "./show.ts";
import { withUser } from "./user.ts";

const CHAPTERS: Chapter[] = [land, queue, service];

try {
  console.log("The real commands, in a temporary home, against a simulated GitHub on this machine.");
  for (const { title, play } of CHAPTERS) {
    console.log();
    heading(title);
    await withUser(play);
  }
} catch (error) {
  console.error(`\nerror: ${messageOf(error)}`);
  process.exitCode = 1;
}
