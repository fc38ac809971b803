import { compileAfresh, runChunks } from "./chunks.ts";

// The Action keeps no compiled code: a hosted runner starts empty, and a self-hosted one is shared with other jobs.
runChunks(`${__dirname}/action`, "main", compileAfresh);
