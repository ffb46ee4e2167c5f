import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { reach } from "../../src/host/destination.ts";
import { Keyring } from "../../src/host/ssh/keyring.ts";
import { output, start } from "../rig/programs.ts";
import { makeKey, startSshd } from "../rig/sshd.ts";
import { fc } from "../seeded.ts";
import { owned, test } from "./fixtures.ts";

test("any known_hosts gets the verdict that ssh gives it", async () => {
  // With no way to log in, a trusted host is one that gets as far as refusing us.
  const config = ["PubkeyAuthentication no", "KexAlgorithms curve25519-sha256"];
  const sshd = await owned(startSshd({ hostKeyTypes: ["ed25519", "ecdsa"], config }));
  const at = (name: string) => join(sshd.folder, name);
  const strangers = [await makeKey(at("a")), await makeKey(at("b"), "ecdsa", "-b", "384")];
  const keys = await Promise.all(
    [...sshd.hostKeys, ...strangers].map(async (key) => (await readFile(`${key}.pub`, "utf8")).trim()),
  );
  const name = `[127.0.0.1]:${sshd.port}`;
  await writeFile(at("hashed"), `${name} ${keys[0]}\n`);
  await output("ssh-keygen", ["-H", "-f", at("hashed")]);
  const [hashed] = (await readFile(at("hashed"), "utf8")).split(" ");
  const settings = at("config");
  const files = `UserKnownHostsFile ${at("user")}\nGlobalKnownHostsFile ${at("system")}`;
  await writeFile(settings, `${files}\nPort ${sshd.port}\nStrictHostKeyChecking yes\nIdentityFile none\n`);

  async function ofSsh() {
    const { stderr } = await start("ssh", ["-F", settings, "127.0.0.1"], { env: {} }).outcome;
    if (stderr.includes("Permission denied")) return "trusted";
    if (stderr.includes("REVOKED")) return "revoked";
    return stderr.includes("HAS CHANGED") ? "changed" : /No \w+ host key is known/.test(stderr) && "unknown";
  }
  async function ours() {
    const caller = { cwd: sshd.folder, env: { HOME: sshd.home }, umask: 0o22 };
    const destination = { caller, ssh: { host: "127.0.0.1", ssh_config: settings } };
    const error = await reach(destination, new Keyring(), undefined, AbortSignal.timeout(20_000)).catch(
      (e) => e,
    );
    if (error.code === "host_key_mismatch") return error.message.includes("revoked") ? "revoked" : "changed";
    return { auth_failed: "trusted", host_key_unknown: "unknown" }[error.code as string] ?? error;
  }

  const line = fc.tuple(
    fc.constantFrom("", "", "", "", "", " ", "@revoked ", "@cert-authority ", "@other ", "#"),
    fc.constantFrom(
      name,
      name,
      hashed,
      "127.0.0.1",
      "*",
      `a,${name}`,
      `*,!${name}`,
      "[127.0.0.?]:*",
      "other",
    ),
    fc.constantFrom(" ", "\t", "  "),
    fc.constantFrom(...keys, keys[0], keys[0].slice(0, 52), keys[0].replace("ssh-ed25519", "ssh-rsa")),
    fc.constantFrom("\n", "\r\n"),
  );
  const file = (maxLength: number) => fc.array(line, { maxLength }).map((lines) => lines.flat().join(""));
  const seen = new Set();
  await fc.assert(
    fc.property(file(4), file(2), async (user, system) => {
      await Promise.all([writeFile(at("user"), user), writeFile(at("system"), system)]);
      const [verdict, expected] = await Promise.all([ours(), ofSsh()]);
      expect(verdict).toBe(expected);
      seen.add(verdict);
    }),
    { numRuns: 50 },
  );
  expect(seen).toEqual(new Set(["trusted", "unknown", "changed", "revoked"]));
});
