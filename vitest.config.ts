import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  plugins: [
    {
      name: "shell scripts as text",
      transform: (text, path) =>
        path.endsWith(".sh") ? `export default ${JSON.stringify(text)}` : undefined,
    },
  ],
  test: {
    include: [mode === "slow" ? "test/**/*.test.ts" : "test/!(slow)/**/*.test.ts"],
    tags: [
      { name: "slow", description: "Left out of `npm test`, like all of test/slow, to keep that short" },
    ],
    // Each end-to-end file runs an X server and real apps, and spends much of its time waiting for them.
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
}));
