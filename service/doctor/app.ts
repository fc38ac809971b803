import { GitHubApp } from "../../engine/github/app.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import type { Env } from "../../runtime/base/host.ts";
import { once } from "../../runtime/base/once.ts";
import { sameName } from "../../runtime/base/text/words.ts";
import { readOnlyClient } from "../../runtime/doctor/doctor.ts";
import {
  type CheckName,
  codeList,
  type Finding,
  failure,
  failureFrom,
  ok,
  problemsOr,
  warning,
} from "../../runtime/doctor/finding.ts";
import { missingPermissions, type Permissions, TO_LAND } from "../../runtime/doctor/permissions.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import type { Credentials } from "../../runtime/github/api/exchange.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { splitRepo } from "../../runtime/github/api/target.ts";
import { READ_PERMISSIONS } from "../../runtime/workflows/write.ts";
import { readServiceSettings, type ServiceSettings } from "../settings/settings.ts";
import { APP_EVENTS, APP_PERMISSIONS } from "../setup/manifest.ts";
import { checkDeliveries } from "./deliveries.ts";

const Registration = is.object({
  slug: is.string,
  html_url: is.string,
  owner: is.nullable(is.object({ login: is.optional(is.string), slug: is.optional(is.string) })),
  permissions: is.record(is.string),
  events: is.array(is.string),
});
type Registration = is.Infer<typeof Registration>;

const Installation = is.object({
  id: is.number,
  permissions: is.record(is.string),
  suspended_at: is.nullish(is.string),
});
type Installation = is.Infer<typeof Installation>;

/** Without these, the service does not hear that a PR became ready, or that its automations changed. */
const LANDING_EVENTS = ["pull_request", "pull_request_review", "check_run", "check_suite", "status", "push"];

const CHECK_CREDENTIALS = "check APP_ID and the private key, or app.json";

/** A failure where landing needs what is missing, and a warning where only some other routine would. */
const checkPermissions = (
  name: CheckName,
  subject: string,
  held: Record<string, string>,
  wanted: Permissions,
  fix: string,
): Finding[] => {
  const missing = missingPermissions(held, wanted);
  if (missing.length === 0) return [];
  const scopeOf = (permission: string): string => permission.replace(/:.*/, "");
  const forLanding = missingPermissions(held, TO_LAND).map(scopeOf);
  const isFatal = missing.some((permission) => forLanding.includes(scopeOf(permission)));
  return [(isFatal ? failure : warning)(name, `${subject} lacks ${codeList(missing)}`, fix)];
};

const checkWebhook = ({ events }: Registration, { webhookSecret }: ServiceSettings): Finding[] => {
  if (events.length === 0) {
    const fix = "give the App a webhook and its events, unless every automation polls or runs on a schedule";
    return [warning("app", "the App subscribes to no event", fix)];
  }
  const missing = APP_EVENTS.filter((event) => !events.includes(event));
  const level = missing.some((event) => LANDING_EVENTS.includes(event)) ? failure : warning;
  const findings: Finding[] = [];
  if (missing.length > 0) {
    const fix = "tick them under Permissions & events in the App's settings";
    findings.push(level("app", `the App does not subscribe to ${codeList(missing)}`, fix));
  }
  if (!webhookSecret) {
    const fix = "set WEBHOOK_SECRET to the App's";
    findings.push(failure("app", "there is no webhook secret here, so the service refuses every delivery", fix));
  }
  return findings;
};

/** This is only a warning, because doctor cannot see the `--owner` flag of the running service. */
const checkOwner = ({ owner }: Registration, { owners }: ServiceSettings, repo: string): Finding[] => {
  const served = owners.length > 0 ? owners : [owner?.login ?? owner?.slug ?? ""];
  const wanted = splitRepo(repo).owner;
  if (served.some((name) => sameName(name, wanted))) return [];
  const message = `the service runs the repositories' own automations of ${served.join(", ")}, and not of ${wanted}`;
  const fix = `add ${wanted} to JOUET_OWNERS, unless \`jouet serve\` is given \`--owner ${wanted}\``;
  return [warning("installation", message, fix)];
};

/** The checks of `jouet doctor` on the service's GitHub App. They read only what the App's JWT can. */
export class AppDoctor {
  readonly #settings: ServiceSettings;
  readonly #app: GitHubApp;
  readonly #repo: string | undefined;

  private constructor(settings: ServiceSettings, app: GitHubApp, repo: string | undefined) {
    this.#settings = settings;
    this.#app = app;
    this.#repo = repo;
  }

  /** It throws if the App's settings are unusable. Of `github`, it uses only the address and the transport. */
  static async open(env: Env, github: GitHub, repo: string | undefined): Promise<AppDoctor> {
    const settings = readServiceSettings(env);
    if (!settings.app) throw new JouetError("usage", "app.json is not a regular file");
    const app = new GitHubApp(settings.app, (credentials) => readOnlyClient(github).with({ credentials }));
    // The key is tried here because, inside a request, a failure to sign would look like a network failure.
    await app.github.connection.credentials.token().catch(() => {
      throw new JouetError("usage", "the App's private key is damaged: nothing can be signed with it", {
        hint: "make a new key in the App's settings, and put it in PRIVATE_KEY or app.json",
      });
    });
    return new AppDoctor(settings, app, repo);
  }

  readonly #installation = once(
    async (): Promise<Installation | undefined> =>
      this.#repo === undefined ? undefined : this.#app.github.find(`/repos/${this.#repo}/installation`, Installation),
  );

  async check(): Promise<Finding[]> {
    const attempt = (name: CheckName, findings: Promise<Finding[]>): Promise<Finding[]> =>
      findings.catch((error: unknown) => [failureFrom(name, error, CHECK_CREDENTIALS)]);
    const registered = this.#app.info().then((info) => is.checked(Registration, info, "GET /app"));
    const ofApp = registered.then((registration) => this.#checkRegistration(registration));
    const ofInstallation = Promise.all([registered, this.#installation()]).then((both) =>
      this.#checkInstallation(...both),
    );
    const [app, installation, deliveries] = await Promise.all([
      attempt("app", ofApp),
      attempt("installation", ofInstallation),
      attempt("deliveries", checkDeliveries(this.#app.github)),
    ]);
    // If GitHub rejects the key, the other two checks would only repeat that.
    const registration = await registered.catch(() => undefined);
    if (!registration) return app;
    return [...app, ...installation, ...(registration.events.length > 0 ? deliveries : [])];
  }

  /** A token that can only read, for a machine where no person has one. Making it is a POST that changes nothing. */
  async readCredentials(): Promise<Credentials | undefined> {
    const installation = await this.#installation().catch((error: unknown) => {
      if (error instanceof JouetError) return undefined;
      throw error;
    });
    if (!installation || installation.suspended_at || !this.#repo) return undefined;
    const scopes = [...Object.keys(READ_PERMISSIONS), "issues"];
    const permissions = Object.fromEntries(scopes.map((scope) => [scope.replace("-", "_"), "read" as const]));
    // The repository's ID is not known yet, and a token that is not narrowed to it does not need it.
    return this.#app.credentials(
      { repo: { id: 0, name: this.#repo }, spansInstallation: true, permissions },
      installation.id,
    );
  }

  #checkRegistration(registration: Registration): Finding[] {
    const { slug, permissions } = registration;
    const fix =
      "add that under Permissions & events in the App's settings, then accept the change where it is installed";
    return problemsOr(
      [
        ...checkPermissions("app", `the App ${slug}`, permissions, APP_PERMISSIONS, fix),
        ...checkWebhook(registration, this.#settings),
      ],
      ok("app", `the App ${slug} has the permissions and the events that the service needs`),
    );
  }

  #checkInstallation(registration: Registration, installation: Installation | undefined): Finding[] {
    const repo = this.#repo;
    const { slug, html_url, permissions } = registration;
    if (!repo) return [];
    if (!installation) {
      const fix = `install it at ${html_url}/installations/new`;
      return [failure("installation", `the App ${slug} is not installed on ${repo}`, fix)];
    }
    const settings = `under GitHub Apps in the settings of ${splitRepo(repo).owner}`;
    if (installation.suspended_at)
      return [failure("installation", `the App ${slug} is suspended on ${repo}`, `unsuspend it ${settings}`)];
    const fix = `accept the App's new permissions ${settings}`;
    return problemsOr(
      [
        ...checkPermissions("installation", `the installation on ${repo}`, installation.permissions, permissions, fix),
        ...checkOwner(registration, this.#settings, repo),
      ],
      ok("installation", `the App ${slug} is installed on ${repo}`),
    );
  }
}
