import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { locate, type Program, start } from "./programs.ts";

const ROOT = fileURLToPath(new URL("../../node_modules/.cache/unpacked", import.meta.url));

/**
 * Runs a script that sees, as if installed, a set of packages that scripts/setup.mjs has only unpacked. It has
 * a /run of its own, and all that it starts ends with it.
 */
export function startUnpacked(
  name: string,
  script: string,
  { env, hasOwnNetwork }: { env: NodeJS.ProcessEnv; hasOwnNetwork?: boolean },
): Program {
  const cwd = join(ROOT, name);
  if (!existsSync(cwd)) throw new Error(`${name} is not unpacked. Run "npm run setup".`);
  const setUp = `set -e
    for tree in etc usr; do mount -t overlay -o "lowerdir=$tree:/$tree" overlay "/$tree"; done
    mount -t tmpfs tmpfs /run
    cd "$HOME"`;
  const spaces = ["--map-root-user", "--mount", "--pid", "--mount-proc", ...(hasOwnNetwork ? ["--net"] : [])];
  const program = start(locate("unshare"), [...spaces, "--kill-child", "sh", "-c", `${setUp}\n${script}`], {
    cwd,
    env: { LANG: "C.UTF-8", ...env, PATH: `${process.env.PATH}:/usr/sbin` },
  });
  // unshare takes no notice of gentler signals.
  const kill = () => program.child.kill("SIGKILL");
  process.once("exit", kill);
  return {
    ...program,
    async stop() {
      process.off("exit", kill);
      kill();
      await program.outcome;
    },
  };
}
