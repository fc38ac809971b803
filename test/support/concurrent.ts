import { AsyncLocalStorage } from "node:async_hooks";
import { onTestFinished as ofLatestTest, test } from "vitest";

const running = new AsyncLocalStorage();

/** Vitest's own goes by the test that started last, which among concurrent tests is another's. */
export const onTestFinished = (cleanUp) => (running.getStore()?.onTestFinished ?? ofLatestTest)(cleanUp);

/** A test that runs beside the others of its file. */
export const concurrently = (name, body) => test.concurrent(name, (context) => running.run(context, body));
