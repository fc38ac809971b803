import { writeFileSync } from "node:fs";
import type { Host } from "../../base/host.ts";
import type { HttpResponse } from "../../base/http/send.ts";
import { createLogPath } from "../../base/process/log-file.ts";
import type { Selector } from "./select.ts";
import { isText, type ResponseView } from "./view.ts";

export interface BodyOutput {
  body?: unknown;
  body_text?: string;
  omitted_bytes?: number;
  body_file?: string | undefined;
}

export interface SelectedValues {
  path: string;
  values: unknown[];
  omitted: number | undefined;
}

const saved = (host: Host, extension: string, content: string | Buffer): string | undefined => {
  const path = createLogPath(host, "http", extension);
  if (path) writeFileSync(path, content);
  return path;
};

/** The body within the budget. What does not fit is in a file, redacted like the rest. */
export const bodyWithinBudget = (host: Host, answer: HttpResponse, view: ResponseView, budget: number): BodyOutput => {
  if (answer.body.length === 0) return {};
  if (!isText(answer)) return { omitted_bytes: answer.body.length, body_file: saved(host, "bin", answer.body) };
  const bytes = Buffer.from(view.text());
  const isJson = view.json() !== undefined;
  if (bytes.length <= budget) return isJson ? { body: view.json() } : { body_text: view.text() };
  // A stream's decoder holds back a character that the cut went through.
  const start = new TextDecoder().decode(bytes.subarray(0, budget), { stream: true });
  return {
    body_text: start,
    omitted_bytes: bytes.length - Buffer.byteLength(start),
    body_file: saved(host, isJson ? "json" : "txt", bytes),
  };
};

/** All paths share the budget, and the very first value always fits. */
export const selections = (
  selectors: { path: string; select: Selector }[],
  view: ResponseView,
  budget: number,
): SelectedValues[] => {
  let left: number | undefined;
  return selectors.map(({ path, select }) => {
    const found = select(view.json());
    const over = found.findIndex((value) => {
      const isFirst = left === undefined;
      left = (left ?? budget) - Buffer.byteLength(JSON.stringify(value));
      return left < 0 && !isFirst;
    });
    return over < 0
      ? { path, values: found, omitted: undefined }
      : { path, values: found.slice(0, over), omitted: found.length - over };
  });
};
