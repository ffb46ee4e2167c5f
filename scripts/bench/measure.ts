/** Prepares, times the part that counts, checks the result, and gives the milliseconds. */
export type Trial = () => Promise<number>;

/** RDPCLI_BENCH_ONLY narrows the longer suites to the lines that match a pattern, such as `files.*WAN`. */
export const isWanted = (line: string) => new RegExp(process.env.RDPCLI_BENCH_ONLY ?? "").test(line);

export async function time(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (Number(sorted[Math.floor(middle)]) + Number(sorted[Math.ceil(middle)])) / 2;
}

export function percentile(values: number[], percent: number): number {
  return Number(values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1]);
}

/** Medians of trials that take turns, in a rotating order, so that a busy moment costs them all alike. */
export async function interleave<Name extends string>(
  { rounds, warmUps = 1 }: { rounds: number; warmUps?: number },
  trials: Record<Name, Trial>,
): Promise<Record<Name, number>> {
  const runners = Object.entries<Trial>(trials).map(([name, trial]) => ({
    name,
    trial,
    times: [] as number[],
  }));
  for (let round = -warmUps; round < rounds; round++) {
    for (const { trial, times } of runners) {
      const elapsed = await trial();
      if (round >= 0) times.push(elapsed);
    }
    runners.push(...runners.splice(0, 1));
  }
  return Object.fromEntries(runners.map(({ name, times }) => [name, median(times)])) as Record<Name, number>;
}
