import type { GitHub } from "./client.ts";
import * as is from "./shape.ts";

const Viewer = is.object({ viewer: is.object({ login: is.string }) });

/** The login that GitHub knows the client's token by. */
export const readViewer = async (github: GitHub): Promise<string> =>
  (await github.query("{viewer{login}}", {}, Viewer)).viewer.login;
