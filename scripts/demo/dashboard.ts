import { execa } from "execa";
import { DIST, type User } from "./user.ts";

const LONGEST_MS = 300_000;

/** Runs `jouet serve --sign-in` on a free port while `use` has its link. */
export const withDashboard = async <T>({ cwd, env }: User, use: (link: URL) => Promise<T>): Promise<T> => {
  const service = execa(process.execPath, [`${DIST}/jouet.cjs`, "serve", "--port", "0", "--sign-in"], {
    cwd,
    env,
    extendEnv: false,
    stdout: "ignore",
    reject: false,
    timeout: LONGEST_MS,
  });
  try {
    const said = await new Promise<string>((resolve) => service.stderr.once("data", resolve).once("end", resolve));
    const [link] = String(said).match(/http:\S+sign-in\S+/) ?? [];
    if (!link) throw new Error(`the service did not start: ${said}`);
    return await use(new URL(link));
  } finally {
    service.kill();
    await service;
  }
};
