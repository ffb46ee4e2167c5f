export interface Row {
  name: string;
  /** Median milliseconds, or mebibytes if the target is in those. */
  ours: number;
  peer: number;
  peerName: string;
  /** Left out for a row that is only of interest. */
  target?: { timesFaster: number } | { extraMs: number } | { extraMiB: number };
}

const ms = (value: number) => `${value.toFixed(value < 100 ? 1 : 0)} ms`;

const mib = (value: number) => `${value.toFixed(0)} MiB`;
const unitOf = ({ target }: Row) => (target && "extraMiB" in target ? mib : ms);

function verdict({ ours, peer, target }: Row): string[] {
  if (!target) return ["", ""];
  if ("extraMiB" in target) {
    return [
      `at most +${mib(target.extraMiB)} (is +${mib(ours - peer)})`,
      ours - peer <= target.extraMiB ? "met" : "MISSED",
    ];
  }
  const [wanted, met] =
    "extraMs" in target
      ? [`at most +${target.extraMs} ms (is +${ms(ours - peer)})`, ours - peer <= target.extraMs]
      : [`${target.timesFaster}×`, peer / ours >= target.timesFaster];
  return [wanted, met ? "met" : "MISSED"];
}

/** Markdown. A ratio above 1 means that rdp-cli is the faster. */
export function table(rows: Row[]): string {
  const lines = [
    ["", "rdp-cli", "peer", "the peer is", "ratio", "target", "result"],
    ["---", "---:", "---:", "---", "---:", "---", "---"],
    ...rows.map((row) => [
      ...[row.name, unitOf(row)(row.ours), unitOf(row)(row.peer), row.peerName],
      ...[`${(row.peer / row.ours).toFixed(2)}×`, ...verdict(row)],
    ]),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
