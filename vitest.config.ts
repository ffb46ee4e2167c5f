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
    include: [mode === "slow" ? "test/slow/**/*.test.ts" : "test/!(slow)/**/*.test.ts"],
    // Each end-to-end file runs an X server and real apps, and spends much of its time waiting for them.
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
  },
}));
