import { expect, test } from "vitest";
import { Cleanup } from "../../src/async/cleanup.ts";
import { Queue } from "../../src/async/queue.ts";

test("a job that is cancelled while it waits never runs, and lets no later one jump the queue", async () => {
  const queue = new Queue();
  const order: string[] = [];
  let finishFirst = () => {};
  const first = queue.run(() =>
    new Promise<void>((resolve) => (finishFirst = resolve)).then(() => order.push("first")),
  );
  const cancel = new AbortController();
  const second = queue.run(async () => order.push("second"), cancel.signal);
  const third = queue.run(async () => order.push("third"));

  cancel.abort(new Error("cancelled"));
  await expect(second).rejects.toThrow("cancelled");
  await new Promise(setImmediate);
  expect(order).toEqual([]);
  finishFirst();
  await Promise.all([first, third]);
  expect(order).toEqual(["first", "third"]);
  expect(queue.length).toBe(0);
});

test("a failed start unwinds in reverse, past a step that fails to close, and reports its own failure", async () => {
  const closed: string[] = [];
  const start = Cleanup.onFailure(async (cleanup) => {
    cleanup.use({ close: () => closed.push("display") });
    cleanup.use({ close: () => Promise.reject(new Error("the bus would not close")) });
    cleanup.use({ close: () => closed.push("app") });
    throw new Error("no window");
  });
  await expect(start).rejects.toThrow("no window");
  expect(closed).toEqual(["app", "display"]);
});
