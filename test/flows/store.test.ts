import { globSync } from "node:fs";
import { appendFile, readdir, readFile, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Ledger } from "../../src/flows/store/ledger.ts";
import { type RunRecord, RunStore } from "../../src/flows/store/runs.ts";
import { pruneRunScreenshots } from "../../src/flows/store/screenshots.ts";
import { scratch } from "../e2e/fixtures.ts";

const NAME = { flow: "invoices", host: "ann@lab:22" };

async function ledgerWithRow() {
  const folder = await scratch();
  const ledger = await Ledger.open(folder, NAME);
  ledger.set({ key: "é1", state: "uncertain" });
  await expect(Ledger.open(folder, NAME)).rejects.toMatchObject({ code: "busy" });
  ledger.close();
  return { folder, path: String(globSync(join(folder, "ledgers", "*.jsonl"))[0]) };
}

it("a ledger drops a line that a crash has torn, and is one host's alone", async () => {
  const { folder, path } = await ledgerWithRow();
  await appendFile(path, '{"key":"é1","state":"do');
  for (const key of ["2", "3"]) {
    const ledger = await Ledger.open(folder, NAME);
    expect(ledger.get("é1")?.state).toBe("uncertain");
    ledger.set({ key, state: "done" });
    ledger.close();
  }
  const other = await Ledger.open(folder, { ...NAME, host: "ann@other:22" });
  expect(other.get("é1")).toBeUndefined();
  other.close();
});

it.each([
  ['"key"', "key", "Line 2"],
  ['"version":1', '"version":2', "another version"],
])("a ledger with %s changed is refused, not taken for empty", async (from, to, message) => {
  const { folder, path } = await ledgerWithRow();
  await writeFile(path, (await readFile(path, "utf8")).replace(from, to));
  await expect(Ledger.open(folder, NAME)).rejects.toThrow(message);
});

it("pruning takes the oldest screenshots of any run, by size or by age", async () => {
  const store = new RunStore(await scratch());
  for (const [id, days] of [
    ["r_a", [1, 4]],
    ["r_b", [2, 3]],
  ] as const) {
    store.save({ id } as RunRecord);
    for (const day of days) {
      const path = join(store.screensOf(id), `${day}.png`);
      await writeFile(path, "0123456789");
      await utimes(path, new Date(2026, 0, day), new Date(2026, 0, day));
    }
  }
  const left = () => Promise.all(["r_a", "r_b"].map((id) => readdir(store.screensOf(id))));
  expect(await pruneRunScreenshots(store.dataFolder, { keepBytes: 25 })).toEqual({
    removed: 2,
    bytesFreed: 20,
    bytesKept: 20,
  });
  expect(await left()).toEqual([["4.png"], ["3.png"]]);
  await pruneRunScreenshots(store.dataFolder, { before: new Date(2026, 0, 4) });
  expect(await left()).toEqual([["4.png"], []]);
});
