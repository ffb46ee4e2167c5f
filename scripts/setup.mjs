// Makes a fresh clone ready: node scripts/setup.mjs [demo|bench|test]
// Plain JavaScript with no imports from npm, since it runs before they are installed.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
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
  "gnome-text-editor": ["gnome-text-editor"],
  "gir1.2-gtk-4.0": ["/usr/share/doc/gir1.2-gtk-4.0", "/usr/lib64/girepository-1.0/Gtk-4.0.typelib"],
  "python3-pyqt5": ["/usr/lib/python3/dist-packages/PyQt5/uic"],
  openbox: ["openbox"],
  scrot: ["scrot"],
  tk: ["wish"],
  xdotool: ["xdotool"],
  "x11-apps": ["xwd"],
  "x11-utils": ["xwininfo"],
  xterm: ["xterm"],
  "tigervnc-standalone-server": ["Xtigervnc"],
  "tigervnc-tools": ["tigervncpasswd"],
  x11vnc: ["x11vnc"],
  sway: ["sway"],
  wayvnc: ["wayvnc"],
  grim: ["grim"],
};
const peers = {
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
  "x11-xserver-utils": ["xrandr"],
  openssl: ["openssl"],
  weston: ["weston"],
  xwayland: ["Xwayland"],
  xclip: ["xclip"],
  "xfce4-terminal": ["xfce4-terminal"],
  xinput: ["xinput"],
  zenity: ["zenity"],
};

const root = fileURLToPath(new URL("..", import.meta.url));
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

function installSystemPackages(wanted) {
  const missing = Object.keys(wanted).filter((name) => !wanted[name].some(present));
  if (missing.length === 0) return;
  if (!existsSync("/etc/debian_version")) {
    const lines = missing.map((name) => `  ${wanted[name][0]} (on Debian: ${name})`);
    fail(`Install what provides these, then run this again:\n${lines.join("\n")}`);
  }
  const install = ["apt-get", "install", "--yes", "--no-install-recommends", ...missing];
  const isRoot = process.getuid() === 0;
  const askAdministrator = `Have root run this, then try again:\n  apt-get update && ${install.join(" ")}`;
  if (!isRoot && !present("sudo")) fail(`Debian packages are missing. ${askAdministrator}`);

  console.log(`Installing missing Debian packages${isRoot ? "" : " with sudo"}: ${missing.join(" ")}`);
  if (!isRoot && spawnSync("sudo", ["true"], { stdio: "inherit" }).status !== 0) fail(askAdministrator);
  const asRoot = [...(isRoot ? [] : ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive"];
  if (missing.includes("openssh-server")) {
    const marker = "/etc/ssh/sshd_not_to_be_run";
    console.log(`Creating ${marker}, so that openssh-server does not open this machine to the network.`);
    console.log("Remove that file if you ever want the system's SSH service.");
    run(...asRoot, "install", "-D", "--mode=644", "/dev/null", marker);
  }
  run(...asRoot, "apt-get", "update");
  run(...asRoot, ...install);
}

function installNpmPackages() {
  const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified("node_modules/.package-lock.json") >= modified("package-lock.json")) return;
  console.log("Installing npm packages.");
  run("npm", "ci", "--include=dev", "--no-audit", "--no-fund");
}

const wanted = new Map(Object.entries({ demo, bench: { ...bench, ...peers }, test })).get(
  process.argv[2] ?? "test",
);
if (!wanted) fail("Usage: node scripts/setup.mjs [demo|bench|test]");
installNpmPackages();
installSystemPackages(wanted);
run("npm", "run", "--silent", "build");
