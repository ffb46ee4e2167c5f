// Real RDP servers, on loopback.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startDesktop } from "./desktop.ts";
import { decodePng } from "./pixels.ts";
import { locate, makeScratch, output, type Program, removeScratch, start } from "./programs.ts";
import { freePort } from "./sshd.ts";
import type { Stage } from "./stage.ts";
import { startUnpacked } from "./unpacked.ts";
import { until } from "./until.ts";
import { type Certificate, makeCertificate, startTigerVnc } from "./vnc.ts";

export interface RdpStage extends Stage {
  port: number;
  certificate: Certificate;
  /** The flags that name the user and the certificate, for another way to the same server. */
  login: string[];
}

export const RDP_USER = "ann";
export const RDP_PASSWORD = `it's a "löng" $(phrase), 100%`;

export const rdpFlags = (port: number) => [
  "--protocol",
  "rdp",
  "--host",
  "127.0.0.1",
  "--port",
  String(port),
];

export function access(port: number, certificate: Certificate, password?: string, keyboard?: string) {
  const login = [
    "--cert-pin",
    certificate.fingerprint,
    ...(password ? ["--user", RDP_USER, "--password-stdin"] : []),
    ...(keyboard ? ["--keyboard", keyboard] : []),
  ];
  return { port, certificate, password, login, flags: [...rdpFlags(port), ...login] };
}

/** By the kernel's table, since a connection that only looks upsets some servers. */
export async function listensOn(port: number, server: Program): Promise<void> {
  const row = new RegExp(`:${port.toString(16).padStart(4, "0")} 0+:0000 0A `, "i");
  const table = (name: string) => readFile(`/proc/${server.child.pid}/net/${name}`, "utf8").catch(() => "");
  const isOver = () => server.child.exitCode !== null;
  await until(async () => isOver() || row.test((await table("tcp")) + (await table("tcp6"))), {
    timeoutMs: 40_000,
  });
  if (isOver()) throw new Error(`The RDP server did not start: ${JSON.stringify(server.printed())}`);
}

/** xrdp with TLS and its clipboard, showing an Xvnc desktop as its session manager would. */
export async function startXrdp() {
  const [desktop, folder, port] = [await startTigerVnc(), await makeScratch("xrdp"), await freePort()];
  const certificate = await makeCertificate(folder);
  await desktop.display.run("xsetroot", "-solid", "gray40");
  const settings = `[Globals]
    ini_version=1
    fork=true
    port=tcp://127.0.0.1:${port}
    tcp_nodelay=true
    security_layer=tls
    certificate=${certificate.cert}
    key_file=${certificate.key}
    autorun=desktop
    allow_channels=true
    bitmap_cache=true
    bitmap_compression=true
    max_bpp=32
    new_cursors=true
    use_fastpath=both
    [Logging]
    LogFile=${folder}/log
    EnableSyslog=false
    [Channels]
    rdpdr=true
    rdpsnd=true
    drdynvc=true
    cliprdr=true
    [desktop]
    name=desktop
    lib=libvnc.so
    ip=127.0.0.1
    port=${desktop.port}
    username=
    password=
    chansrvport=DISPLAY(${desktop.display.name.slice(1)})
    `;
  await writeFile(join(folder, "xrdp.ini"), settings.replaceAll(/^ +/gm, ""));
  const script = `mkdir -p /run/xrdp/sockdir
    mount -t overlay -o lowerdir=/run/keys:/etc/xrdp overlay /etc/xrdp
    xrdp-chansrv &
    exec xrdp --nodaemon --config xrdp.ini`;
  // It insists on a file of keys for RDP's older encryption.
  const keys = "mkdir /run/keys; : >/run/keys/rsakeys.ini";
  const server = startUnpacked("xrdp", `${keys}\n${script}`, { env: { ...desktop.env, HOME: folder } });
  await listensOn(port, server);
  return {
    ...access(port, certificate, RDP_PASSWORD),
    display: desktop.display,
    env: desktop.env,
    pixels: desktop.pixels,
    logOff: desktop.stop,
    async stop() {
      await server.stop();
      await desktop.stop();
      await removeScratch(folder);
    },
  };
}

/** FreeRDP's own server for a running X display, with NLA and the graphics pipeline but no clipboard. */
export async function startShadow(size = "1280x800") {
  const [desktop, port] = [await startDesktop({ size }), await freePort()];
  const { display, home } = desktop;
  const folder = join(home, ".config/freerdp/shadow");
  await mkdir(folder, { recursive: true });
  const certificate = await makeCertificate(folder);
  await writeFile(join(folder, "shadow.crt"), await readFile(certificate.cert));
  await writeFile(join(folder, "shadow.key"), await readFile(certificate.key));
  const hash = await output("openssl", ["dgst", "-md4", "-provider", "legacy", "-r"], {
    input: Buffer.from(RDP_PASSWORD, "utf16le"),
  });
  await writeFile(join(home, "users"), `${RDP_USER}:::${hash.toString().slice(0, 32)}:::\n`);
  const server = display.start(locate("freerdp-shadow-cli"), [
    ...["/bind-address:127.0.0.1", `/port:${port}`, "/sec:nla", `/sam-file:${join(home, "users")}`],
  ]);
  await listensOn(port, server);
  return {
    ...access(port, certificate, RDP_PASSWORD, "us"),
    display,
    env: display.env,
    pixels: () => display.pixels(),
    stop: () => desktop.stop(),
  };
}

/** A Wayland compositor that is its own RDP server. It has no keyboard or pointer until a client comes. */
export async function startWeston(): Promise<RdpStage> {
  const [folder, port] = [await makeScratch("weston"), await freePort()];
  const certificate = await makeCertificate(folder);
  const base = { PATH: process.env.PATH, HOME: folder, XDG_RUNTIME_DIR: folder };
  const server = start(
    locate("weston"),
    [
      ...["--backend=rdp-backend.so", "--address=127.0.0.1", `--port=${port}`, "--socket=wayland-1"],
      ...[`--rdp-tls-cert=${certificate.cert}`, `--rdp-tls-key=${certificate.key}`],
      // Only with --debug may any client take a screenshot.
      ...["--no-config", "--idle-time=0", "--debug"],
    ],
    { env: base },
  );
  await listensOn(port, server);
  const env = { ...base, WAYLAND_DISPLAY: "wayland-1", GDK_BACKEND: "wayland" };
  return {
    ...access(port, certificate),
    env,
    async pixels() {
      const script = "rm -f wayland-screenshot*; weston-screenshooter && cat wayland-screenshot*";
      return decodePng(await output("sh", ["-c", script], { env, cwd: folder }));
    },
    async stop() {
      await server.stop();
      await removeScratch(folder);
    },
  };
}
