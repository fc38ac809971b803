import { getInput, info, setOutput } from "@actions/core";
import { context, getOctokit } from "@actions/github";

// The least that an action written the usual way does: one request through the toolkit.
getOctokit(getInput("token"))
  .rest.pulls.get({ ...context.repo, pull_number: context.issue.number })
  .then(({ data }) => {
    info(data.title);
    setOutput("state", data.state);
  });
