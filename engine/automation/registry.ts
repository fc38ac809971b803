import { EventEmitter } from "node:events";
import type { Env } from "../../runtime/base/host.ts";
import { sameName } from "../../runtime/base/text/words.ts";
import { type RepositoryFile, repositoryFiles } from "../store/definitions.ts";
import type { Sql } from "../store/sql.ts";
import type { Automation } from "./automation.ts";
import { operatorFilePath, readOperatorFile } from "./operator-file.ts";
import { type DefinitionProblem, type ParsedAutomations, parseAutomations } from "./parse.ts";
import { REPOSITORY_FILE } from "./repository-file.ts";
import { kindOf } from "./triggers.ts";

export type RepositoryDefinitions = RepositoryFile & ParsedAutomations;

/** Every automation that is known, the operator's and the repositories'. It emits `change` with the new problems. */
export class AutomationRegistry extends EventEmitter<{ change: [DefinitionProblem[]] }> {
  readonly env: Env;
  readonly operatorPath: string;
  /** The operator's automations that something on GitHub can fire. */
  listening: Automation[] = [];
  #operator!: ParsedAutomations;
  #byName = new Map<string, Automation>();
  readonly #repositories = new Map<number, RepositoryDefinitions>();

  private constructor(env: Env) {
    super();
    this.env = env;
    this.operatorPath = operatorFilePath(env);
    this.readOperator();
  }

  static async open(env: Env, sql: Sql): Promise<AutomationRegistry> {
    const registry = new AutomationRegistry(env);
    for (const file of (await repositoryFiles.all(sql.read)).values()) registry.setRepository(file.repo.id, file);
    return registry;
  }

  get operator(): Automation[] {
    return this.#operator.automations;
  }

  get operatorProblems(): DefinitionProblem[] {
    return this.#operator.problems;
  }

  get repositories(): RepositoryDefinitions[] {
    return [...this.#repositories.values()];
  }

  all(): Automation[] {
    return [this.#operator, ...this.repositories].flatMap(({ automations }) => automations);
  }

  problems(): DefinitionProblem[] {
    return [this.#operator, ...this.repositories].flatMap(({ problems }) => problems);
  }

  repository(id: number): RepositoryDefinitions | undefined {
    return this.#repositories.get(id);
  }

  byKey(key: string): Automation | undefined {
    const [id = "", name] = key.split("/");
    return name === undefined
      ? this.#byName.get(key)
      : this.repository(Number(id))?.automations.find((automation) => automation.key === key);
  }

  byName(name: string): Automation | undefined {
    const slash = name.lastIndexOf("/");
    const home =
      slash < 0 ? undefined : this.repositories.find(({ repo }) => sameName(repo.name, name.slice(0, slash)));
    return slash < 0 ? this.#byName.get(name) : home && this.byKey(`${home.repo.id}${name.slice(slash)}`);
  }

  readOperator(): void {
    this.#operator = readOperatorFile(this.operatorPath);
    this.#byName = new Map(this.operator.map((automation) => [automation.name, automation]));
    this.listening = this.operator.filter(({ on }) => on.some((trigger) => kindOf(trigger).matchEvent));
    this.emit("change", this.#operator.problems);
  }

  setRepository(id: number, file: RepositoryFile | undefined): void {
    const old = this.#repositories.get(id);
    if (file && old?.text === file.text && JSON.stringify(old.repo) === JSON.stringify(file.repo)) {
      if (old.commit !== file.commit) this.#repositories.set(id, { ...old, ...file });
      return;
    }
    const known = file && {
      ...file,
      ...parseAutomations(file.text, `${file.repo.name}/${REPOSITORY_FILE}`, file.repo),
    };
    if (known) this.#repositories.set(id, known);
    else this.#repositories.delete(id);
    if (old?.text || known?.text) this.emit("change", known?.problems ?? []);
  }
}
