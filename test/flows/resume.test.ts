// The interpreter and its stores are real here. The app is a model, so that a run can die at every point.
import { cpSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it } from "vitest";
import { z } from "zod";
import type { Verb } from "../../src/flows/format/flow.ts";
import { loadFlow } from "../../src/flows/format/load.ts";
import type { Stage, Terms } from "../../src/flows/run/context.ts";
import { Interpreter } from "../../src/flows/run/interpreter.ts";
import { Journal } from "../../src/flows/store/journal.ts";
import { Ledger } from "../../src/flows/store/ledger.ts";
import { summarise } from "../../src/flows/store/summary.ts";
import { RdpError } from "../../src/protocol/errors.ts";
import { scratch } from "../e2e/fixtures.ts";
import { fc } from "../seeded.ts";

const ROWS = ["a", "b", "c"];
const verb = (effect: Verb["effect"]): Verb => ({
  ...{ schema: z.object({ text: z.string().optional() }), effect },
  ...{ fields: [], objections: () => [] },
});
const vocabulary = new Map([
  ...["clear", "type", "save"].map((name) => [name, verb("input")] as const),
  ["wait", verb("observe")],
]);
const FLOW = `version: 1
name: model
steps:
  - do: foreach
    list: [${ROWS}]
    key: "{{ row }}"
    steps:
      - { do: clear }
      - { do: type, text: "{{ row }}" }
      - { do: type, text: "!" }
      - { do: save, commit: true }
      - { do: wait }
`;

const crash = fc.record({ afterMoments: fc.nat(20), resumes: fc.boolean(), restartsApp: fc.boolean() });

it("enters each row once, wherever runs die and however they are taken up", async () => {
  const root = await scratch();
  await writeFile(join(root, "flow.yaml"), FLOW);
  const { flow } = await loadFlow(join(root, "flow.yaml"), vocabulary, async (path) => path);
  let folders = 0;

  await fc.assert(
    fc.property(fc.array(crash, { maxLength: 4 }), async (crashes) => {
      const app = { start: 0, form: "", saved: [] as string[], tookLastInput: false };
      let dataFolder = join(root, `${folders++}`);
      let runs = 0;
      const journalPath = () => join(dataFolder, `${runs}.jsonl`);

      /** What is on the disk at the fatal moment is all that the next run gets. */
      async function attempt(moments: number, decision?: Terms["decision"]): Promise<RdpError | undefined> {
        let left = moments;
        const survivor = join(root, `${folders++}`);
        const moment = () => {
          if (left-- !== 0) return;
          cpSync(dataFolder, survivor, { recursive: true });
          throw new Error("killed");
        };
        const stage: Stage = {
          ...{ app: `${app.start}`, dialogs: [], host: "model", withoutSecrets: (data) => data },
          ...{
            locate: async (path) => path,
            checkClear: async () => moment(),
            picture: async () => undefined,
          },
          async perform(name, { text }, { onSending }) {
            moment();
            if (name === "wait") return {};
            onSending();
            app.tookLastInput = false;
            moment();
            if (name === "save") app.saved.push(app.form);
            app.form = name === "type" ? app.form + text : "";
            app.tookLastInput = true;
            moment();
            return {};
          },
        };
        const journal = await Journal.open(journalPath());
        const terms = { id: `${runs}`, vocabulary, journal, stage, dataFolder, decision };
        const error = await new Interpreter({ ...terms, signal: new AbortController().signal })
          .run(flow, {})
          .then(
            () => undefined,
            (cause) => cause,
          );
        journal.close();
        if (left < 0) dataFolder = survivor;
        else if (error && !(error instanceof RdpError)) throw error;
        return left < 0 ? undefined : error;
      }

      async function decideRows() {
        for (const { key, state, ledger: name } of await summarise(journalPath())) {
          if (state !== "uncertain" || !name) continue;
          const ledger = await Ledger.open(dataFolder, name);
          ledger.decide(key, app.saved.includes(`${key}!`) ? "done" : "failed", false);
          ledger.close();
        }
      }

      for (const { afterMoments, resumes, restartsApp } of crashes) {
        const refusal = await attempt(afterMoments);
        if (refusal) {
          expect(refusal.details.reason).toBe("uncertain_step");
          await attempt(afterMoments, app.tookLastInput ? "done" : "repeat");
        }
        if (restartsApp) Object.assign(app, { start: app.start + 1, form: "" });
        if (!resumes) runs++;
      }
      for (const _ of ["to find the uncertain rows", "to enter them"]) {
        runs++;
        await attempt(Number.POSITIVE_INFINITY);
        await decideRows();
      }
      expect(app.saved.toSorted()).toEqual(ROWS.map((row) => `${row}!`));
    }),
    { numRuns: 30 },
  );
});
