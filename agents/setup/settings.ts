import { isObject } from "../../runtime/base/collections.ts";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import { parseJson } from "../../runtime/base/text/json.ts";
import { BYTE_ORDER_MARK, type Bytes, toText } from "../../runtime/workspace/edit/bytes.ts";
import { HOOKS, type Hook } from "../hooks/hooks.ts";
import { asMergeable, type Handler, handlerFor, hookNameOf, mergedInto } from "./handlers.ts";
import { JsonText, type Path } from "./json-text.ts";

interface Group {
  matcher?: unknown;
  hooks?: unknown;
}

interface Placed {
  event: string;
  matcher: unknown;
  path: Path;
  handler: Handler;
}

/** The objects and lists that were empty before setup filled them, by their paths, with the space that they held. */
export type EmptyContainers = Record<string, string>;

const faultIn = (value: unknown): string | undefined => {
  if (!isObject(value)) return "it must hold a JSON object";
  const { hooks = {} } = value;
  return isObject(hooks) && Object.values(hooks).every(Array.isArray)
    ? undefined
    : "`hooks` must be an object of lists";
};

export const validate = (bytes: Bytes, path: string, faultOf: (value: unknown) => string | undefined): void => {
  try {
    const fault = faultOf(parseJson(toText(bytes.replace(BYTE_ORDER_MARK, "")), path));
    if (fault) throw new Error(`${path}: ${fault}`);
  } catch (error) {
    throw new JouetError("precondition", messageOf(error), { hint: "nothing was changed; correct the file first" });
  }
};

/** One of Claude Code's settings files. Only the handlers that are jouet's, and hk's stop hook, are ever touched. */
export class ClaudeSettings {
  readonly #json: JsonText;
  readonly empties: EmptyContainers;

  constructor(bytes: Bytes, path: string, empties: EmptyContainers = {}) {
    validate(bytes, path, faultIn);
    this.#json = new JsonText(bytes);
    this.empties = { ...empties };
  }

  get bytes(): Bytes {
    return this.#json.bytes;
  }

  get #events(): Record<string, Group[]> | undefined {
    return (this.#json.value as { hooks?: Record<string, Group[]> }).hooks;
  }

  get handlers(): Placed[] {
    return Object.entries(this.#events ?? {}).flatMap(([event, groups]) =>
      groups.flatMap((group, at) =>
        (Array.isArray(group?.hooks) ? group.hooks : []).map((handler, index) => ({
          event,
          matcher: group.matcher,
          path: ["hooks", event, at, "hooks", index],
          handler: Object(handler),
        })),
      ),
    );
  }

  #append(path: Path, value: unknown, key?: string): void {
    const space = this.#json.spaceInside(path);
    if (space !== undefined) this.empties[path.join("/")] = space;
    this.#json.append(path, value, key);
  }

  #add(hook: Hook): void {
    const { event, matcher } = hook;
    const group = { matcher, hooks: [handlerFor(hook)] };
    if (!this.#events) this.#append([], { [event]: [group] }, "hooks");
    else if (!this.#events[event]) this.#append(["hooks"], [group], event);
    else this.#append(["hooks", event], group);
  }

  /** Also removes what that leaves empty, unless it was empty before. */
  #remove(path: Path): void {
    this.#json.remove(path);
    const parent = path.slice(0, -1);
    if (this.#json.spaceInside(parent) === undefined) return;
    const space = this.empties[parent.join("/")];
    if (space !== undefined) this.#json.setSpaceInside(parent, space);
    // A group with no handlers goes whole, with its matcher.
    else if (parent.length > 1 && parent.at(-1) === "hooks") this.#remove(parent.slice(0, -1));
    else if (parent.length > 0) this.#remove(parent);
  }

  #rewrite(path: Path, { command, timeout }: { command: string; timeout: number | undefined }): void {
    this.#json.set(path, "command", command);
    if (timeout !== undefined) this.#json.set(path, "timeout", timeout);
    else if (this.#handlerAt(path)?.timeout !== undefined) this.#json.remove([...path, "timeout"]);
  }

  #handlerAt(path: Path): Handler | undefined {
    return this.handlers.find((placed) => placed.path.join("/") === path.join("/"))?.handler;
  }

  /** Removes handlers from the last to the first, so that removing one does not shift the others' paths. */
  #withdraw(all: Placed[]): void {
    for (const { path, handler } of all.toReversed()) {
      const hk = mergedInto(handler);
      if (hk) this.#rewrite(path, hk);
      else this.#remove(path);
    }
  }

  #install(hook: Hook): void {
    const own = this.handlers.filter(({ handler }) => hookNameOf(handler) === hook.name);
    const stops = hook.event === "Stop" ? this.handlers.filter(({ event }) => event === "Stop") : [];
    const kept =
      stops.find(({ handler }) => mergedInto(handler)) ??
      stops.find(({ handler }) => asMergeable(handler)) ??
      own.find(({ event, matcher }) => event === hook.event && (matcher || undefined) === hook.matcher);
    if (kept) this.#rewrite(kept.path, handlerFor(hook, mergedInto(kept.handler) ?? asMergeable(kept.handler)));
    this.#withdraw(own.filter(({ path }) => path.join("/") !== kept?.path.join("/")));
    if (!kept) this.#add(hook);
  }

  install(): void {
    for (const hook of HOOKS) this.#install(hook);
  }

  uninstall(): void {
    this.#withdraw(this.handlers.filter(({ handler }) => hookNameOf(handler)));
  }
}
