// Real VNC servers, on loopback.
import { chown, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startDesktop } from "./desktop.ts";
import { Display } from "./display.ts";
import { decodePng } from "./pixels.ts";
import { tcpListeners } from "./processes.ts";
import { locate, makeScratch, output, type Program, removeScratch, start } from "./programs.ts";
import { freePort } from "./sshd.ts";
import type { Stage } from "./stage.ts";
import { until } from "./until.ts";

export interface VncStage extends Stage {
  port: number;
  log(): string;
}

export interface Certificate {
  cert: string;
  key: string;
  /** As openssl prints it, with colons. */
  fingerprint: string;
}

const NOBODY = 65534;

export const vncFlags = (port: number) => [
  "--protocol",
  "vnc",
  "--host",
  "127.0.0.1",
  "--port",
  String(port),
];

export async function makeCertificate(folder: string, name = "IP:127.0.0.1"): Promise<Certificate> {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  await output("openssl", [
    ...["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=rig"],
    ...["-addext", `subjectAltName=${name}`, "-keyout", key, "-out", cert],
  ]);
  const printed = await output("openssl", ["x509", "-noout", "-fingerprint", "-sha256", "-in", cert]);
  return { cert, key, fingerprint: printed.toString().trim().replace(/.*=/, "") };
}

async function listening(server: Program): Promise<void> {
  const { child } = server;
  await until(async () => child.exitCode !== null || (await tcpListeners(child.pid ?? 0)).length > 0);
  if (child.exitCode !== null)
    throw new Error(`${child.spawnfile} did not start: ${server.printed().stderr}`);
}

async function passwordFile(folder: string, password: string): Promise<string> {
  const path = join(folder, "passwd");
  await writeFile(path, await output(locate("tigervncpasswd"), ["-f"], { input: password }), { mode: 0o600 });
  return path;
}

export interface TigerOptions {
  security?: string;
  password?: string;
  certificate?: Certificate;
  port?: number;
  size?: string;
}

export async function startTigerVnc(options: TigerOptions = {}): Promise<VncStage & { display: Display }> {
  const { password, certificate, security = password ? "VncAuth" : "None", size = "1280x800" } = options;
  const folder = await makeScratch("tigervnc");
  const port = options.port ?? (await freePort());
  const server = start(locate("Xtigervnc"), [
    ...["-displayfd", "1", "-geometry", size, "-depth", "24", "-nolisten", "tcp", "-noreset"],
    ...["-interface", "127.0.0.1", "-rfbport", String(port), "-SecurityTypes", security, "-UseBlacklist=0"],
    ...(password ? ["-PasswordFile", await passwordFile(folder, password)] : []),
    ...(certificate ? ["-X509Cert", certificate.cert, "-X509Key", certificate.key] : []),
  ]);
  await listening(server);
  await until(() => server.printed().stdout.endsWith("\n"));
  const display = new Display(`:${server.printed().stdout.trim()}`, "/dev/null", { HOME: folder });
  const openbox = display.start(locate("openbox"), ["--startup", "echo ready"]);
  await until(() => openbox.printed().stdout.includes("ready"));
  return {
    port,
    display,
    password,
    flags: [...vncFlags(port), ...(password ? ["--password-stdin"] : [])],
    env: display.env,
    log: () => server.printed().stderr,
    pixels: () => display.pixels(),
    async stop() {
      await display.stopClients();
      await server.stop();
      await removeScratch(folder);
    },
  };
}

/** With its defaults, as people run it. */
export async function startX11vnc(): Promise<VncStage> {
  const [desktop, port, password] = [await startDesktop(), await freePort(), "open ses"];
  const { display, home } = desktop;
  const server = display.start(locate("x11vnc"), [
    ...["-listen", "127.0.0.1", "-no6", "-rfbportv6", "-1", "-rfbport", String(port), "-forever", "-shared"],
    ...["-rfbauth", await passwordFile(home, password)],
  ]);
  await until(() => server.printed().stdout.includes("PORT="));
  return {
    port,
    password,
    flags: [...vncFlags(port), "--password-stdin"],
    env: display.env,
    log: () => server.printed().stderr,
    pixels: () => display.pixels(),
    stop: () => desktop.stop(),
  };
}

/** sway without Xwayland, behind wayvnc with a certificate, a user name and a password. */
export async function startWayvnc(): Promise<VncStage> {
  const [folder, port, password] = [await makeScratch("sway"), await freePort(), "a löng pass phrase"];
  const { cert, key, fingerprint } = await makeCertificate(folder);
  const settings = {
    enable_auth: true,
    username: "ann",
    password,
    private_key_file: key,
    certificate_file: cert,
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  await writeFile(join(folder, "wayvnc"), lines.join(""));
  await writeFile(join(folder, "sway"), "xwayland disable\nswaybg_command -\noutput * resolution 1280x800\n");

  // sway refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) await chown(folder, NOBODY, NOBODY);
  const asUser = isRoot ? [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  const base = { PATH: process.env.PATH, HOME: folder, XDG_RUNTIME_DIR: folder };
  const sway = start("setpriv", [...asUser, locate("sway"), "-c", join(folder, "sway")], {
    env: { ...base, WLR_BACKENDS: "headless", WLR_RENDERER: "pixman", WLR_LIBINPUT_NO_DEVICES: "1" },
  });
  const socket = await until(async () =>
    (await readdir(folder)).find((name) => /^wayland-\d+$/.test(name)),
  ).catch((cause) => {
    throw new Error(`sway did not start: ${sway.printed().stderr}`, { cause });
  });
  const env = { ...base, WAYLAND_DISPLAY: socket, GDK_BACKEND: "wayland" };
  const server = start(locate("wayvnc"), ["-C", join(folder, "wayvnc"), "127.0.0.1", String(port)], { env });
  await listening(server);
  return {
    port,
    password,
    flags: [...vncFlags(port), "--user", "ann", "--password-stdin", "--cert-pin", fingerprint],
    env,
    log: () => server.printed().stderr,
    pixels: async () => decodePng(await output(locate("grim"), ["-l", "1", "-"], { env })),
    async stop() {
      await server.stop();
      await sway.stop();
      await removeScratch(folder);
    },
  };
}
