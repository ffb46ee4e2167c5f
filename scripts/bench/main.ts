// npm run bench [-- SUITE...]. Each file in suites/ is one suite, whose default export gives its rows.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { basename } from "node:path";
import { type Count, countTable, type Row, table } from "./report.ts";
import { Stage } from "./stage.ts";

const known = readdirSync(new URL("suites", import.meta.url)).map((file) => basename(file, ".ts"));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = chosen.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No suite is named ${unknown.join(" or ")}. The suites are: ${known.join(", ")}.`);
  process.exit(2);
}

const rows: (Row | Count)[] = [];
for (const name of chosen) {
  console.error(`Measuring ${name}…`);
  const suite: { default(stage: Stage): Promise<typeof rows> } = await import(`./suites/${name}.ts`);
  rows.push(...(await Stage.during(suite.default)));
}

console.log(`\nMedians on ${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.version}.\n`);
const timings = rows.filter((row) => "ours" in row);
const counts = rows.filter((row) => "count" in row);
if (timings.length > 0) console.log(`${table(timings)}\n`);
if (counts.length > 0) console.log(countTable(counts));
