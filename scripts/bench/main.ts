// npm run bench [-- SUITE...]. Each file in suites/ is one suite, whose default export gives its rows.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { basename } from "node:path";
import { type Count, countTable, type Grid, gridTable, type Row, table } from "./report.ts";
import { Stage } from "./stage.ts";

const known = readdirSync(new URL("suites", import.meta.url)).map((file) => basename(file, ".ts"));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = chosen.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No suite is named ${unknown.join(" or ")}. The suites are: ${known.join(", ")}.`);
  process.exit(2);
}

console.log(`Medians on ${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.version}.\n`);
for (const name of chosen) {
  console.log(`## ${name}\n`);
  const suite: { default(stage: Stage): Promise<(Row | Count | Grid)[]> } = await import(
    `./suites/${name}.ts`
  );
  const results = await Stage.during(suite.default);
  const timings = results.filter((result) => "ours" in result);
  const counts = results.filter((result) => "count" in result);
  if (timings.length > 0) console.log(`${table(timings)}\n`);
  if (counts.length > 0) console.log(`${countTable(counts)}\n`);
  for (const grid of results.filter((result) => "lines" in result)) console.log(`${gridTable(grid)}\n`);
}
