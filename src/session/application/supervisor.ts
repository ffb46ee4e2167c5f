import { randomInt } from "node:crypto";
import { within } from "../../async/abort.ts";
import type { Size } from "../../desktop/geometry.ts";
import { writeAuthority } from "../../desktop/x11/xauthority.ts";
import type { Host, X11Forwarding } from "../../host/host.ts";
import { quote, type Shell } from "../../host/shell.ts";
import { RdpError } from "../../protocol/errors.ts";
import { pathWord } from "../file-root.ts";
import FUNCTIONS from "./supervisor.sh";

export interface Survey {
  hasXvfb: boolean;
  home: string;
  /** The application's full path, and the same with links followed. */
  program: string;
  realProgram: string;
}

/** Enough to find a session's processes again from a new shell. */
export interface Workplace {
  folder: string;
  group: string;
}

/** An app's name in supervisor.sh, and that of its folder. */
export type Role = `app.${number}.`;

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  cwd: string | undefined;
}

const DISPLAY_ATTEMPTS = 5;
/** Ending takes the shell a few seconds at the most, so after this the link must be dead. */
const END_MS = 12_000;
const SHELL_EXIT_MS = 500;

/** The typed face of supervisor.sh, running in one shell on one machine. */
export class Supervisor {
  readonly host: Host;
  readonly shell: Shell;
  #begun = false;

  static async open(host: Host, signal: AbortSignal, x11?: X11Forwarding): Promise<Supervisor> {
    const shell = await host.openShell(signal, x11);
    // Whatever is wrong with the shell, the next script finds out too.
    shell.run(FUNCTIONS, signal).catch(() => {});
    return new Supervisor(host, shell);
  }

  private constructor(host: Host, shell: Shell) {
    this.host = host;
    this.shell = shell;
  }

  async survey(application: string, searchPath: string | undefined, signal: AbortSignal): Promise<Survey> {
    const word = application.includes("/") ? pathWord(application) : quote(application);
    const {
      xvfb,
      home = "",
      exists,
      program,
      real,
    } = await this.shell.run(`rdp_survey ${word} ${quote(searchPath ?? "")}`, signal);
    if (program) return { hasXvfb: Boolean(xvfb), home, program, realProgram: real || program };
    throw new RdpError(
      "app_failed",
      `The application ${application} ${exists ? "is not a program that this account can run" : "was not found"} on ${this.host.name}.`,
      "Give --application the path of one program, and put its arguments in --app-args.",
    );
  }

  async hasXvfb(signal: AbortSignal): Promise<boolean> {
    return Boolean((await this.shell.run("rdp_survey", signal)).xvfb);
  }

  /** Makes the session's private folder, with the cookie in it. From here on the shell tidies up when it ends. */
  async begin(cookie: Buffer, signal: AbortSignal): Promise<Workplace> {
    const escapes = Array.from(
      writeAuthority(cookie),
      (byte) => `\\${byte.toString(8).padStart(3, "0")}`,
    ).join("");
    const {
      folder,
      group,
      failure = "it may be full",
    } = await this.shell.run(`rdp_begin '${escapes}'`, signal);
    if (!folder || !group) {
      throw new RdpError(
        "permission_denied",
        `Cannot make a private folder in /tmp on ${this.host.name}: ${failure}.`,
        "Make /tmp writable there.",
      );
    }
    this.#begun = true;
    return { folder, group };
  }

  /** Takes over from a shell that is out of reach. False if that has tidied up already. */
  async adopt({ folder, group }: Workplace, signal: AbortSignal): Promise<boolean> {
    this.#begun = Boolean(
      (await this.shell.run(`rdp_adopt ${quote(folder)} ${quote(group)}`, signal)).folder,
    );
    return this.#begun;
  }

  /** Resolves to the display's number. Shared memory cannot cross a link, and Qt hangs if it is offered. */
  async startDisplay(
    { width, height }: Size,
    clients: "near" | "forwarded",
    signal: AbortSignal,
  ): Promise<number> {
    const numbers = Array.from({ length: DISPLAY_ATTEMPTS }, () => randomInt(200, 10_000)).join(" ");
    const options = clients === "forwarded" ? "-extension MIT-SHM" : "";
    const { display, failure } = await this.shell.run(
      `rdp_start_display ${width}x${height} '${options}' ${numbers}`,
      signal,
    );
    if (display) return Number(display);
    throw new RdpError(
      "display_unavailable",
      `Xvfb did not start on ${this.host.name}: ${failure}`,
      "Run Xvfb there by hand to see what it lacks.",
    );
  }

  async useForwardedDisplay(signal: AbortSignal): Promise<void> {
    if ((await this.shell.run("rdp_use_forwarded_display", signal)).display) return;
    throw new RdpError(
      "display_unavailable",
      `${this.host.name} gave the login no forwarded display.`,
      "Check `X11Forwarding` in the host's sshd_config.",
    );
  }

  async useDisplay(name: string, signal: AbortSignal): Promise<void> {
    await this.shell.run(`rdp_use_display ${quote(name)}`, signal);
  }

  async claimProfile(role: Role, folder: string, signal: AbortSignal): Promise<void> {
    const { taken, failure } = await this.shell.run(`rdp_claim_profile ${role} ${quote(folder)}`, signal);
    if (taken)
      throw new RdpError(
        "busy",
        `Another app is using the app profile in ${folder}.`,
        "Disconnect that one, or choose another --app-profile.",
      );
    if (failure)
      throw new RdpError(
        "permission_denied",
        `Cannot make the app profile: ${failure}.`,
        "Leave out --app-profile to get a temporary one.",
      );
  }

  /** Starts the bus if it is not yet running, then the app. Resolves to the app's process id. */
  async launch(role: Role, { argv, env, cwd }: Launch, signal: AbortSignal): Promise<number> {
    const steps = [
      cwd ? `cd ${quote(cwd)}` : ":",
      ...Object.entries(env).map(([name, value]) => `export ${quote(`${name}=${value}`)}`),
    ];
    const { pid } = await this.shell.run(
      `rdp_customize() { ${steps.join(" && ")}; }
      rdp_start_bus; rdp_launch ${role} ${argv.map(quote).join(" ")}`,
      signal,
    );
    if (pid) return Number(pid);
    throw new RdpError("no_space", `Cannot write to /tmp on ${this.host.name}.`, "Free some space there.");
  }

  /** Resolves when the launched process has ended: to its status, or null if that was not recorded. */
  async exit(role: Role): Promise<number | null> {
    const { status } = await this.shell.background(`rdp_await_exit ${role}`);
    return status ? Number(status) : null;
  }

  /** The processes of one app, or of the whole session. */
  async processes(role: Role | undefined, signal: AbortSignal): Promise<number[]> {
    const { pids = "" } = await this.shell.run(`rdp_find ${role ?? ""}; say pids "$rdp_pids"`, signal);
    return pids.split(" ").filter(Boolean).map(Number);
  }

  /** Gives what an app has left running a moment to finish. */
  async outwait(role: Role, signal: AbortSignal): Promise<void> {
    await this.shell.run(`rdp_outwait rdp_find ${role}`, signal);
  }

  /** Ends what is left of an app, and gives the last lines that it printed. */
  async kill(role: Role, signal: AbortSignal): Promise<string> {
    return (await this.shell.run(`rdp_last_words ${role}`, signal)).output?.trim() ?? "";
  }

  /** From now on, losing the link leaves the apps and their display running. */
  outliveLink(): void {
    this.shell.run("rdp_outlive_link=yes", this.host.closed).catch(() => {});
  }

  /** Ends every process of the session on this machine and removes its folder. No deadline cuts that short. */
  async close(): Promise<void> {
    try {
      if (this.#begun) await this.shell.run("rdp_end", AbortSignal.timeout(END_MS));
    } catch (error) {
      throw error instanceof RdpError
        ? error
        : new RdpError("timeout", `${this.host.name} did not confirm the end of the session.`, "Try again.");
    } finally {
      this.shell.close();
    }
    this.#begun = false;
    await within(SHELL_EXIT_MS, this.shell.ended);
  }
}
