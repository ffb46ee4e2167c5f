// node scripts/bench/chart.ts draws docs/images/speed.svg from the table in docs/performance.md: one bar for each
// row whose name is in bold, so that the figures are written in one place.
import { readFileSync, writeFileSync } from "node:fs";

const docs = (path: string) => new URL(`../../docs/${path}`, import.meta.url);
const [LABELS, WIDTH, ROW, TOP] = [400, 900, 24, 56];
const TICKS = [0.25, 0.5, 1, 2, 5, 10, 20, 50];

const bars = readFileSync(docs("performance.md"), "utf8")
  .split("\n")
  .map((line) => line.split("|").map((cell) => cell.trim()))
  .flatMap(([, name = "", , , ratio = ""]) => {
    const label = /^\*\*(.+)\*\*/.exec(name)?.[1]?.replaceAll("`", "");
    return label && ratio ? [{ label, ratio: Number.parseFloat(ratio) }] : [];
  })
  .sort((a, b) => b.ratio - a.ratio);

const xOf = (ratio: number) => Math.round(LABELS + 130 + Math.log10(ratio) * 165);
const height = TOP + bars.length * ROW + 10;
const grid = TICKS.map(
  (tick) => `<path d="M${xOf(tick)} ${TOP - 4}V${height - 8}" stroke="${tick === 1 ? "#333" : "#ddd"}"/>
<text x="${xOf(tick)}" y="${TOP - 10}" text-anchor="middle" fill="#666">${tick}×</text>`,
);
const rows = bars.map(({ label, ratio }, index) => {
  const [y, from, to] = [TOP + index * ROW, xOf(Math.min(1, ratio)), xOf(Math.max(1, ratio))];
  return `<text x="${LABELS}" y="${y + 15}" text-anchor="end">${label}</text>
<rect x="${from}" y="${y + 3}" width="${to - from}" height="16" fill="${ratio < 1 ? "#c8553d" : "#2a6f97"}"/>
<text x="${to + 5}" y="${y + 15}">${ratio}×</text>`;
});
writeFileSync(
  docs("images/speed.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13">
<title>How many times as fast as its peer rdp-cli is</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" font-size="15" font-weight="bold">How many times as fast as its peer rdp-cli is (log scale)</text>
${[...grid, ...rows].join("\n")}
</svg>
`,
);
