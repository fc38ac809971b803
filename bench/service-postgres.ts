import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { createPostgres, type PostgresServer } from "../fixtures/postgres.ts";
import { bodies, flood, type Server, type Site, until, withService, withSite } from "./service-rig.ts";
import type { Row, Suite } from "./suite.ts";

const WARM_UP = 100;
const DELIVERIES = 600;
const PRS = 300;
/** Each way. It is about what lies between two zones of a cloud's region. */
const LATENCY_MS = 1;

const forwardLate = (from: Socket, to: Socket): void => {
  from.setNoDelay();
  from.on("data", (chunk) => setTimeout(() => to.write(chunk), LATENCY_MS));
  from.on("close", () => setTimeout(() => to.destroy(), LATENCY_MS)).on("error", () => {});
};

/** Gives `use` the address of the same database, at a distance. */
const atADistance = async <T>(url: string, use: (url: string) => Promise<T>): Promise<T> => {
  const address = new URL(url);
  const port = Number(address.port);
  const proxy = createServer((client) => {
    const server = connect(port, "127.0.0.1");
    forwardLate(client, server);
    forwardLate(server, client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  address.port = String((proxy.address() as AddressInfo).port);
  return use(address.href).finally(() => proxy.close());
};

const withServices = <T>(site: Site, count: number, use: (services: Server[]) => Promise<T>): Promise<T> =>
  count === 0 ? use([]) : withService(site, (first) => withServices(site, count - 1, (rest) => use([first, ...rest])));

const endedWell = async (services: Server[]): Promise<number> =>
  (await Promise.all(services.map(({ metric }) => metric('jouet_runs_total{status="ok"}')))).reduce((a, b) => a + b);

/** Shares the webhooks among the services, and resolves when each has had its run. */
const deliver = async (site: Site, services: Server[], count: number): Promise<void> => {
  const total = (await endedWell(services)) + count;
  const all = bodies(site, "edited", count, PRS);
  const shareOf = (service: number): Buffer[] => all.filter((_, at) => at % services.length === service);
  await Promise.all(services.map((service, at) => flood(site, service, shareOf(at))));
  await until(`${total} runs to end well`, async () => (await endedWell(services)) === total);
};

const runsPerSecond = async (postgres: PostgresServer, count: number): Promise<number> =>
  atADistance(await postgres.database(), (JOUET_DATABASE_URL) =>
    withSite((site) => {
      Object.assign(site.env, { JOUET_DATABASE_URL });
      return withServices(site, count, async (services) => {
        await deliver(site, services, WARM_UP);
        const startedAt = performance.now();
        await deliver(site, services, DELIVERIES);
        return (DELIVERIES * 1000) / (performance.now() - startedAt);
      });
    }),
  );

const scaling = async (): Promise<Row> => {
  const measure = "Runs of two services";
  if ((await execa("initdb", ["--version"], { reject: false })).failed)
    return { kind: "skipped", measure, needs: "Postgres" };
  const folder = mkdtempSync(join(tmpdir(), "jouet-postgres-"));
  let postgres: PostgresServer | undefined;
  try {
    postgres = await createPostgres(folder);
    const [one, two] = [await runsPerSecond(postgres, 1), await runsPerSecond(postgres, 2)];
    const [ours, against] = [`${Math.round(two)}/s`, `one service: ${Math.round(one)}/s`];
    return { kind: "measured", measure, ours, against, figure: two / one, unit: "×", targets: [{ atLeast: 1.3 }] };
  } finally {
    await postgres?.stop();
    rmSync(folder, { recursive: true, force: true });
  }
};

export const servicePostgres: Suite = { name: "service-postgres", run: async () => [await scaling()] };
