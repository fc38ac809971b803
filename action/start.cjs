// What a runner starts. Only a release's tag holds dist/, and without this file a workflow that names a branch
// would be told no more than that a file is missing.
const built = `${__dirname}/../dist/action.cjs`;

if (require("node:fs").existsSync(built)) {
  require(built);
} else {
  const [major] = require("../package.json").version.split(".");
  console.log(
    "::error::This copy of the Action has no dist/ folder, so it is not a release. " +
      `In \`uses:\`, name a release's tag, such as @v${major}, or the commit that the tag points at, not a branch. ` +
      "To run a checkout of your own, first run `npm ci` in it.",
  );
  process.exitCode = 1;
}
