// Makes a fresh clone ready: node scripts/setup.mjs [demo|bench|test|slow]
// Plain JavaScript with no imports from npm, since it runs before they are installed.
import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const library = (name) =>
  ["/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"].map((folder) =>
    join(folder, name),
  );

// Each Debian package, and the program or the file (any one of them) that shows it is there.
const demo = {
  "openssh-server": ["sshd"],
  "openssh-client": ["ssh-keygen"],
  xvfb: ["Xvfb"],
  xauth: ["xauth"],
  dbus: ["dbus-daemon"],
  "at-spi2-core": ["/usr/share/dbus-1/services/org.a11y.Bus.service"],
  gedit: ["gedit"],
  "adwaita-icon-theme": ["/usr/share/icons/Adwaita/index.theme"],
  "fonts-dejavu-core": ["font:DejaVu Sans Mono"],
  "fonts-noto-cjk": ["font:Noto Sans CJK SC"],
};
const bench = {
  ...demo,
  chromium: ["chromium"],
  featherpad: ["featherpad"],
  "freerdp2-x11": ["xfreerdp", "xfreerdp3"],
  "gnome-text-editor": ["gnome-text-editor"],
  "gir1.2-gtk-4.0": ["/usr/share/doc/gir1.2-gtk-4.0", "/usr/lib64/girepository-1.0/Gtk-4.0.typelib"],
  "python3-pyqt5": ["/usr/lib/python3/dist-packages/PyQt5/uic"],
  openbox: ["openbox"],
  scrot: ["scrot"],
  tk: ["wish"],
  xdotool: ["xdotool"],
  "x11-apps": ["xwd"],
  "x11-utils": ["xwininfo"],
  "x11-xserver-utils": ["xrandr", "xmodmap"],
  xterm: ["xterm"],
  "tigervnc-standalone-server": ["Xtigervnc"],
  "tigervnc-tools": ["tigervncpasswd"],
  x11vnc: ["x11vnc"],
  sway: ["sway"],
  wayvnc: ["wayvnc"],
  grim: ["grim"],
};
const peers = {
  "mate-backgrounds": ["/usr/share/backgrounds/mate/nature/Dune.jpg"],
  "freerdp2-x11": ["xfreerdp"],
  novnc: ["/usr/share/novnc/vnc_lite.html"],
  websockify: ["websockify"],
  gvncviewer: ["gvnccapture"],
  vncsnapshot: ["vncsnapshot"],
  "tesseract-ocr": ["tesseract"],
  "fonts-liberation": ["font:Liberation Serif"],
};
const test = {
  ...bench,
  "firefox-esr": ["firefox-esr"],
  fish: ["fish"],
  "freerdp2-shadow-x11": ["freerdp-shadow-cli"],
  strace: ["strace"],
  tcsh: ["tcsh"],
  zsh: ["zsh"],
  "libnss-wrapper": library("libnss_wrapper.so"),
  "libpam-oath": library("security/pam_oath.so"),
  "libpam-wrapper": library("libpam_wrapper.so"),
  "libgl1-mesa-dri": library("dri"),
  "gnome-clocks": ["gnome-clocks"],
  "libreoffice-calc": ["localc"],
  "libreoffice-gtk3": [
    "/usr/lib/libreoffice/program/libvclplug_gtk3lo.so",
    "/usr/lib64/libreoffice/program/libvclplug_gtk3lo.so",
  ],
  "libreoffice-writer": ["lowriter"],
  "mesa-utils": ["glxgears"],
  "x11-xkb-utils": ["setxkbmap"],
  openssl: ["openssl"],
  weston: ["weston"],
  xwayland: ["Xwayland"],
  xclip: ["xclip"],
  "xfce4-terminal": ["xfce4-terminal"],
  xinput: ["xinput"],
  zenity: ["zenity"],
};

// Installing these would enable system services, and xrdp's would listen on the network. So each set is only
// unpacked, with what it needs, for test/rig/unpacked.ts.
const servers = { xrdp: ["xrdp"] };
const slowServers = {
  ...servers,
  gnome: [
    ...["gnome-remote-desktop", "mutter", "gnome-keyring", "pipewire", "wireplumber", "iproute2"],
    ...["libglib2.0-bin", "gstreamer1.0-tools", "gstreamer1.0-pipewire", "gstreamer1.0-plugins-base"],
  ],
  krfb: ["krfb", "iproute2"],
};

const root = fileURLToPath(new URL("..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const folders = [...(process.env.PATH ?? "").split(":"), "/usr/sbin", "/sbin"];

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(program, ...args) {
  if (spawnSync(program, args, { cwd: root, stdio: "inherit" }).status !== 0) {
    fail(`Set-up stopped, because this failed: ${[program, ...args].join(" ")}`);
  }
}

function present(sign) {
  if (sign.startsWith("font:")) return spawnSync("fc-list", ["--quiet", sign.slice(5)]).status === 0;
  if (sign.startsWith("/")) return existsSync(sign);
  return folders.some((folder) => existsSync(join(folder, sign)));
}

let hasFreshLists = false;
function updateLists() {
  if (!hasFreshLists) run("apt-get", "update");
  hasFreshLists = true;
}

function installSystemPackages(wanted) {
  const missing = Object.keys(wanted).filter((name) => !wanted[name].some(present));
  if (missing.length === 0) return;
  if (!existsSync("/etc/debian_version")) {
    const lines = missing.map((name) => `  ${wanted[name][0]} (on Debian: ${name})`);
    fail(`Install what provides these, then run this again:\n${lines.join("\n")}`);
  }
  const commands = [
    ["apt-get", "update"],
    ["apt-get", "install", "--yes", "--no-install-recommends", ...missing],
  ];
  if (missing.includes("openssh-server")) {
    const marker = "/etc/ssh/sshd_not_to_be_run";
    console.log(`${marker} will keep openssh-server from opening this machine to the network.`);
    console.log("Remove that file if you ever want the system's SSH service.");
    commands.unshift(["install", "-D", "--mode=644", "/dev/null", marker]);
  }
  const isRoot = process.getuid() === 0;
  const script = commands.map((command) => command.join(" ")).join(" &&\n  ");
  const askAdministrator = `Have root run this, then try again:\n  ${script}`;
  if (!isRoot && !present("sudo")) fail(`Debian packages are missing. ${askAdministrator}`);

  console.log(`Installing missing Debian packages${isRoot ? "" : " with sudo"}: ${missing.join(" ")}`);
  if (!isRoot && spawnSync("sudo", ["true"], { stdio: "inherit" }).status !== 0) fail(askAdministrator);
  const asRoot = [...(isRoot ? [] : ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive"];
  for (const command of commands) run(...asRoot, ...command);
  hasFreshLists = true;
}

function unpack(name, packages) {
  const folder = join(root, "node_modules/.cache/unpacked", name);
  if (existsSync(folder)) return;
  if (!existsSync("/etc/debian_version"))
    return console.log(`Only on Debian can ${name} be unpacked for its tests.`);
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  for (const tree of ["etc", "usr/bin", "usr/lib", "usr/sbin"])
    mkdirSync(join(draft, tree), { recursive: true });
  for (const tree of ["bin", "lib", "sbin"]) symlinkSync(`usr/${tree}`, join(draft, tree));

  if (process.getuid() === 0) updateLists();
  const plan = ["install", "--simulate", "--no-install-recommends", ...packages];
  const { status, stdout } = spawnSync("apt-get", plan, { encoding: "utf8" });
  if (status !== 0) fail(`Debian's ${packages.join(" ")} cannot be had. Have root run apt-get update.`);
  const missing = Array.from(stdout.matchAll(/^Inst (\S+)/gm), ([, found]) => found);
  console.log(`Unpacking, not installing: ${packages.join(" ")}`);
  const inDraft = (script, ...args) => run("sh", "-ec", `cd "$0"; ${script}`, draft, ...args);
  inDraft(
    'apt-get --quiet=2 -o APT::Sandbox::User=root download "$@"',
    ...new Set([...packages, ...missing]),
  );
  for (const file of readdirSync(draft).filter((entry) => entry.endsWith(".deb")))
    inDraft('dpkg-deb --fsys-tarfile "$1" | tar -x --keep-directory-symlink --no-same-owner; rm "$1"', file);
  renameSync(draft, folder);
}

const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isCurrent = (path) => modified(path) >= modified("package-lock.json");
const npm = (...args) => run("npm", ...args, "--include=dev", "--no-audit", "--no-fund");

function installNpmPackages(withTools) {
  const hasTools = existsSync(join(root, "node_modules/rdp-cli-tools"));
  if (isCurrent("node_modules/.package-lock.json") && (hasTools || !withTools)) return;
  console.log("Installing npm packages.");
  npm(
    "ci",
    "--ignore-scripts",
    ...(withTools || hasTools ? ["--workspaces", "--include-workspace-root"] : []),
  );
}

/** Fetches what installing rdp-cli would, so that test/sdk/package.test.ts can do that with no network. */
function fillNpmCache() {
  const cache = "node_modules/.cache/npm";
  if (isCurrent(cache)) return;
  const draft = join(root, `${cache}.draft`);
  const [clone, project] = [join(draft, "clone"), join(draft, "project")];
  for (const folder of [draft, join(root, cache)]) rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(clone, "tools"), { recursive: true });
  for (const file of ["package.json", "package-lock.json", ".npmrc", "tools/package.json"])
    copyFileSync(join(root, file), join(clone, file));
  const fetching = ["--silent", "--ignore-scripts", "--cache", join(draft, "cache"), "--prefix"];
  npm("install", ...fetching, clone);
  npm(
    "install",
    ...fetching,
    project,
    ...Object.entries(manifest.dependencies).map((pair) => pair.join("@")),
  );
  renameSync(join(draft, "cache"), join(root, cache));
  rmSync(draft, { recursive: true });
}

const goals = {
  demo: [demo, {}],
  bench: [{ ...bench, ...peers }, servers],
  test: [test, servers],
  slow: [test, slowServers],
};
const goal = process.argv[2] ?? "test";
const [wanted, unpacked] =
  new Map(Object.entries(goals)).get(goal) ?? fail("Usage: node scripts/setup.mjs [demo|bench|test|slow]");
const oldestNode = Number(manifest.engines.node.replace(">=", ""));
if (Number.parseInt(process.versions.node, 10) < oldestNode)
  fail(`rdp-cli needs Node ${oldestNode} or later, and this is ${process.version}.`);
if (process.platform !== "linux")
  fail("The demo, the tests and the benchmarks need Linux. To build the client here, run `npm ci`.");
installSystemPackages(wanted);
installNpmPackages(goal !== "demo");
if (goal === "test" || goal === "slow") fillNpmCache();
for (const [name, packages] of Object.entries(unpacked)) unpack(name, packages);
run("npm", "run", "--silent", "build");
