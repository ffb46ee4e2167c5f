import type { Cause } from "./store/journal.ts";
import type { RunRecord, RunStore } from "./store/runs.ts";
import { summarise } from "./store/summary.ts";

interface Case {
  name: string;
  ms?: number;
  failure?: Cause;
  skipped?: string;
}

/** XML 1.0 cannot hold most control characters at all. */
function escaped(text: unknown): string {
  return String(text)
    .replaceAll(/[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu, "\uFFFD")
    .replaceAll(/[<>&"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function element(name: string, attributes: object, children: string[] = []): string {
  const start = [
    name,
    ...Object.entries(attributes).map(([key, value]) => `${key}="${escaped(value)}"`),
  ].join(" ");
  return children.length > 0 ? `<${start}>\n${children.join("\n")}\n</${name}>` : `<${start}/>`;
}

/** A case for each row, and for each step outside the rows. */
async function casesOf(store: RunStore, { id, state, error }: RunRecord): Promise<Case[]> {
  const steps = new Map<string, Case>();
  const rows = await summarise(store.journalOf(id), (step) => {
    if (!step.at.includes("["))
      steps.set(step.at, { name: `step ${step.at}: ${step.do}`, ms: step.elapsed_ms, failure: step.error });
  });
  const cases = [
    ...steps.values(),
    ...rows.map((row) => ({
      name: `step ${row.loop}: row ${row.key}`,
      ms: row.elapsed_ms,
      failure: row.error,
      skipped: { pending: "Not reached", skipped: "Entered by an earlier run" }[row.state as string],
    })),
  ];
  if (state === "completed" || cases.some(({ failure }) => failure)) return cases;
  return [...cases, { name: "run", failure: error ?? { code: "timeout", message: `The run was ${state}.` } }];
}

/** A suite for each run. */
export async function runsAsJunit(store: RunStore, runs: RunRecord[]): Promise<string> {
  const seconds = (ms = 0): string => (ms / 1000).toFixed(3);
  const suites: string[] = [];
  for (const run of runs) {
    const name = run.profile ? `${run.flow} on ${run.profile}` : run.flow;
    const cases = await casesOf(store, run);
    const children = cases.map(({ name: title, ms, failure, skipped }) =>
      element("testcase", { name: title, classname: name, time: seconds(ms) }, [
        ...(failure ? [element("failure", { type: failure.code, message: failure.message })] : []),
        ...(skipped ? [element("skipped", { message: skipped })] : []),
      ]),
    );
    const totals = {
      tests: cases.length,
      failures: cases.filter(({ failure }) => failure).length,
      errors: 0,
      skipped: cases.filter(({ skipped }) => skipped).length,
      time: seconds(cases.reduce((sum, { ms = 0 }) => sum + ms, 0)),
    };
    suites.push(element("testsuite", { name, ...totals, timestamp: run.started_at.slice(0, 19) }, children));
  }
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", {}, suites)}\n`;
}
