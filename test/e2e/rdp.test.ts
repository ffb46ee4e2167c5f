import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import { expect, onTestFinished } from "vitest";
import { Cli } from "../rig/cli.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { processesUsing, tcpListeners } from "../rig/processes.ts";
import { start } from "../rig/programs.ts";
import { RDP_PASSWORD, RDP_USER, rdpFlags, startShadow } from "../rig/rdp.ts";
import { pathWithout } from "../rig/search-path.ts";
import { type Certificate, makeCertificate } from "../rig/vnc.ts";
import { killBroker } from "./agents.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";
import { freeRdpOf, openProbe } from "./rdp.ts";

const [OLD_ENCRYPTION, TLS, NLA] = [0, 1, 2];
const LOGIN = ["--user", RDP_USER, "--password-stdin"];

/** Answers each connection in turn with a security and a certificate, and keeps what it is told after that. */
async function startMock(...turns: [security: number, certificate?: Certificate][]) {
  const heard: Buffer[] = [];
  const hear = (chunk: Buffer) => heard.push(chunk);
  const server = createServer(async (socket) => {
    const [security = NLA, certificate] = turns.shift() ?? [];
    const [cert, key] = certificate
      ? [await readFile(certificate.cert), await readFile(certificate.key)]
      : [];
    socket
      .on("error", () => {})
      .once("data", () => {
        socket.write(Buffer.from(`030000130ed00000123400020008000${security}000000`, "hex"));
        (certificate ? new TLSSocket(socket, { isServer: true, cert, key }) : socket)
          .on("data", hear)
          .on("error", () => {});
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { heard, turns, flags: [...rdpFlags((server.address() as AddressInfo).port), ...LOGIN] };
}

test("a server that has not proved who it is hears nothing", async ({ cli }) => {
  const [known, other] = await Promise.all([1, 2].map(async () => makeCertificate(await scratch())));
  if (!known || !other) throw new Error("There are no certificates.");
  const fingerprint = other.fingerprint.replaceAll(":", "").toLowerCase();
  const pin = ["--cert-pin", known.fingerprint];
  const cases: [Parameters<typeof startMock>, string[], object][] = [
    [[[NLA, other]], [], failure("cert_untrusted", fingerprint)],
    [[[TLS, other]], pin, failure("cert_untrusted", fingerprint)],
    [[[OLD_ENCRYPTION]], [], failure("unsupported", "neither NLA nor TLS")],
    // These are honest with rdp-cli, and then not with FreeRDP.
    [
      [
        [TLS, known],
        [TLS, other],
      ],
      pin,
      failure("cert_untrusted", "and then another"),
    ],
    [[[TLS, known], [OLD_ENCRYPTION]], pin, failure("unreachable", "NEGO")],
    [
      [
        [NLA, known],
        [TLS, known],
      ],
      pin,
      failure("unreachable", "NEGO"),
    ],
  ];
  for (const [turns, flags, refusal] of cases) {
    const mock = await startMock(...turns);
    expect(await cli.run(["connect", ...mock.flags, ...flags], { input: RDP_PASSWORD })).toMatchObject(
      refusal,
    );
    expect([mock.heard, mock.turns]).toEqual([[], []]);
  }
});

test("without FreeRDP, connect and doctor say what to install", async ({ cli }) => {
  const env = { PATH: await pathWithout(await scratch(), "xfreerdp", "xfreerdp3") };
  const hint = expect.stringContaining("install freerdp3-x11 or freerdp2-x11");
  const mock = await startMock();
  expect(await cli.run(["connect", ...mock.flags], { env, input: "x" })).toMatchObject({
    error: { code: "unsupported", hint },
  });
  const checks = async (options?: object) => (await cli.ok(["doctor"], options)).checks;
  expect(await checks({ env })).toContainEqual(
    expect.objectContaining({ step: "rdp", status: "warning", hint }),
  );
  expect(await checks()).toContainEqual(expect.objectContaining({ step: "rdp", status: "ok" }));
});

test("NLA through SSH keeps the password to itself, and outlives a lost link and a killed broker", async ({
  sshd,
}) => {
  const [server, link] = [await owned(startShadow("1440x900")), await owned(startLink(sshd.port, UNSHAPED))];
  const cli = await owned(Cli.create());
  const flags = [
    ...server.flags,
    ...["--via", `${sshd.user}@127.0.0.1:${link.port}`],
    ...["--ssh-key", sshd.clientKey, "--ssh-known-hosts", sshd.knownHosts],
  ];
  expect(await cli.run(["connect", ...flags], { input: "wrong" })).toMatchObject(
    failure("auth_failed", "refused"),
  );
  const { session, saved } = await openProbe(cli, server, flags);
  expect(session.connected).toMatchObject({
    ...{ width: 1440, height: 900 },
    capabilities: { security: "NLA", features: ["gfx"], clipboard: false, files: true },
  });
  await session.act("type", "--text", "one (<1>), ");

  const first = await freeRdpOf(cli);
  const processes = await processesUsing(cli.folder, first.folder);
  expect(JSON.stringify(processes)).not.toContain("löng");
  expect((await Promise.all(processes.map(({ pid }) => tcpListeners(pid)))).flat()).toEqual([]);
  const grep = await start("grep", ["-rlF", "--devices=skip", "$(phrase)", cli.folder, first.folder]).outcome;
  expect(grep.status).toBe(1);
  const isGone = async ({ folder }: { folder: string }) => {
    await expect.poll(() => processesUsing(folder)).toEqual([]);
    await expect.poll(() => existsSync(folder)).toBe(false);
  };

  link.cut();
  await isGone(first);
  await session.act("type", "--text", "two, ");

  const second = await freeRdpOf(cli);
  await killBroker(cli);
  await isGone(second);
  expect(await session.run("reconnect")).toMatchObject(failure("auth_failed", "wants a password"));
  await cli.ok(session.args("reconnect", "--password-stdin"), { input: RDP_PASSWORD });
  await session.act("type", "--text", "three");
  expect(await saved()).toBe("one (<1>), two, three");

  const third = await freeRdpOf(cli);
  await session.ok("disconnect");
  expect([await processesUsing(third.folder), existsSync(join(third.folder))]).toEqual([[], false]);
});
