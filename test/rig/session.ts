import { dirname, join } from "node:path";
import type { Cli, CliOptions, Data, Result } from "./cli.ts";
import { Display } from "./display.ts";
import type { Box } from "./pixels.ts";

export interface Connected {
  session: string;
  protocol: string;
  mode: string;
  width: number;
  height: number;
  display_host: string;
  survives_link_loss: boolean;
  file_root: string;
}

export interface Status {
  state: string;
  control: string;
  display: string;
  xauthority: string;
  app: { path: string; pid: number; running: boolean; exit_status: number | null } | null;
}

export interface Screenshot {
  path: string;
  width: number;
  height: number;
  observation: string;
  region: Box;
  scale: number;
}

type Word = string | number;

export const application = (path: string, ...args: string[]) => [
  ...["--mode", "application", "--application", path, "--app-args", JSON.stringify(args)],
];

/** One rdp-cli session, driven through the CLI. */
export class Session {
  readonly id: string;
  private shots = 0;
  readonly cli: Cli;
  readonly connected: Connected;
  /** The session's display as the stock X tools see it. */
  readonly display: Display;

  private constructor(cli: Cli, connected: Connected, display: Display) {
    this.cli = cli;
    this.connected = connected;
    this.display = display;
    this.id = connected.session;
  }

  static async connect(cli: Cli, flags: string[], options?: CliOptions): Promise<Session> {
    const connected = await cli.ok<Connected>(["connect", ...flags], options);
    const { display, xauthority } = await cli.ok<Status>(["status", "--session", connected.session]);
    return new Session(cli, connected, new Display(display, xauthority));
  }

  /** The private folder beside the display of an application session. */
  get folder(): string {
    return dirname(this.display.xauthority);
  }

  /** A command line with this session's id. */
  args(...words: Word[]): string[] {
    return [...words.map(String), "--session", this.id];
  }

  run<T = Data>(...words: Word[]): Promise<Result<T>> {
    return this.cli.run<T>(this.args(...words));
  }

  ok<T = Data>(...words: Word[]): Promise<T> {
    return this.cli.ok<T>(this.args(...words));
  }

  status(): Promise<Status> {
    return this.ok<Status>("status");
  }

  screenshot(...flags: Word[]): Promise<Screenshot> {
    const out = join(this.cli.folder, `${this.id}-${++this.shots}.png`);
    return this.ok<Screenshot>("screenshot", "--out", out, ...flags);
  }

  async observe(): Promise<string> {
    return (await this.screenshot()).observation;
  }

  /** Looks, then sends input that must succeed. */
  async act<T = Data>(...words: Word[]): Promise<T> {
    return this.ok<T>(...words, "--observation", await this.observe());
  }

  /** Ends the session if it is still there, whatever its app wants. */
  async stop(): Promise<void> {
    await this.display.stopClients();
    await this.run("disconnect", "--force");
  }
}
