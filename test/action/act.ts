import { join } from "node:path";
import { scratch, start, TOKEN, write } from "../support/cli.ts";

/**
 * Runs the workflows of `project` for one event under act, on this machine and with no Docker.
 * `url` is the simulator's. It is also the proxy, so that nothing can reach further.
 */
export const runAct = ({ project, url, repo, event, flags = [] }) => {
  const home = scratch();
  const words = `${event.name} -P ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server
    --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1 --container-daemon-socket -
    -s GITHUB_TOKEN=${TOKEN} --env GITHUB_REPOSITORY=${repo.fullName}
    --env GITHUB_API_URL=${url} --env GITHUB_GRAPHQL_URL=${url}/graphql`.split(/\s+/);
  return start("act", [...words, ...flags, "-e", write(join(home, "event.json"), event.payload)], {
    cwd: project,
    env: {
      PATH: process.env.PATH,
      HOME: home,
      HTTPS_PROXY: url,
      ACT_DISABLE_VERSION_CHECK: "1",
      npm_config_update_notifier: "false",
    },
  });
};
