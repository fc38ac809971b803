import { parseArgs } from "node:util";
import { PROJECT_REPO } from "../runtime/base/project.ts";
import { VERSION } from "../runtime/base/version.ts";
import { publish } from "./release/publish.ts";
import { exactTag, majorTag, moveMajorTag, tagRelease } from "./release/tags.ts";

// Makes a release of HEAD and the built dist/. The job that may publish installs nothing, so this imports no package.
// Without --publish it pushes nothing: its standard output is the refs to push, one a line.

const tagOnly = (): void => {
  const commit = tagRelease(VERSION);
  const refs = [`refs/tags/${exactTag(VERSION)}`];
  if (moveMajorTag(VERSION)) refs.push(`+refs/tags/${majorTag(VERSION)}`);
  console.error(`${exactTag(VERSION)} is at ${commit}; publish it with\n  git push --atomic origin ${refs.join(" ")}`);
  console.log(refs.join("\n"));
};

try {
  const { values } = parseArgs({ options: { publish: { type: "boolean" } } });
  if (values.publish) publish(VERSION, PROJECT_REPO);
  else tagOnly();
} catch (error) {
  console.error(`release: ${(error as Error).message}`);
  process.exitCode = 1;
}
