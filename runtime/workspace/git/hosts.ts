import { capture } from "../../base/process/capture.ts";
import { type Launch, LaunchError } from "../../base/process/launch.ts";
import type { RemoteUrl } from "./remote-url.ts";

const LOOPBACK = /^(127(\.\d+){3}|(.+\.)?localhost|\[::1\])$/;

/** Decides whether a remote's URL is on the GitHub that we are talking to. */
export interface RemoteHosts {
  isGitHub(url: RemoteUrl): Promise<boolean>;
  /** The host, and what ssh made of it. */
  describe(url: RemoteUrl): Promise<string>;
}

const plainName = (hostname: string): string => hostname.toLowerCase().replace(/^(www|ssh)\./, "");

/** `ssh -G` reads the user's configuration and connects to nothing. */
const askSsh = async (alias: string, launch: Launch): Promise<string> => {
  try {
    const { stdout } = await capture("ssh", ["-G", alias], launch);
    return stdout.match(/^hostname (\S+)/m)?.[1] ?? alias;
  } catch (error) {
    if (error instanceof LaunchError) return alias;
    throw error;
  }
};

export const hostsOf = (webHost: string, launch: Launch): RemoteHosts => {
  const [, webName = "", webPort = "443"] = webHost.match(/^(.*?)(?::(\d+))?$/) ?? [];
  // A GitHub on loopback stands in for github.com, which is what its users' remotes name.
  const ours = LOOPBACK.test(webName) ? [webName, "github.com"] : [plainName(webName)];
  const aliases = new Map<string, Promise<string>>();

  const realName = async ({ ssh, hostname }: RemoteUrl): Promise<string> => {
    // ssh is not asked about a host that we know: behind a bastion, it would answer with an internal name.
    if (!ssh || [...ours, "github.com"].includes(plainName(hostname))) return hostname;
    const name = aliases.get(hostname) ?? askSsh(hostname, launch);
    aliases.set(hostname, name);
    return name;
  };

  return {
    async isGitHub(url) {
      const isOtherServer = !url.ssh && url.port !== undefined && url.port !== webPort;
      return !isOtherServer && ours.includes(plainName(await realName(url)));
    },
    async describe(url) {
      const name = await realName(url);
      if (name !== url.hostname) return `${url.hostname}, which ssh resolves to ${name}`;
      return url.port && !url.ssh ? `${name}:${url.port}` : name;
    },
  };
};
