import { type Box, decodeXwd, difference, type Pixels } from "./pixels.ts";
import { output, type Program, type ProgramOptions, start } from "./programs.ts";
import { until } from "./until.ts";

export interface Window {
  id: number;
  title: string;
  box: Box;
}

/** The X tools fail when a window closes while they walk the tree, so such a walk is made again. */
const walkTree = <T>(walk: () => Promise<T>) => until(walk, { timeoutMs: 3000 });

/** The truth about an X display, told by the stock X tools and never by rdp-cli. */
export class Display {
  readonly env: NodeJS.ProcessEnv;
  private readonly started: Program[] = [];
  readonly name: string;
  readonly xauthority: string;

  constructor(name: string, xauthority: string, env: NodeJS.ProcessEnv = {}) {
    this.name = name;
    this.xauthority = xauthority;
    this.env = { PATH: process.env.PATH, LANG: "C.UTF-8", DISPLAY: name, XAUTHORITY: xauthority, ...env };
  }

  /** Runs an X client to its end, and gives what it printed. */
  async run(program: string, ...args: string[]): Promise<string> {
    return (await output(program, args, { env: this.env })).toString();
  }

  /** Starts an X client, which `stopClients` ends. */
  start(program: string, args: string[] = [], options: ProgramOptions = {}): Program {
    const client = start(program, args, { ...options, env: { ...this.env, ...options.env } });
    this.started.push(client);
    return client;
  }

  async stopClients(): Promise<void> {
    await Promise.all(this.started.splice(0).map((client) => client.stop()));
  }

  async pixels(): Promise<Pixels> {
    return decodeXwd(await walkTree(() => output("xwd", ["-root", "-silent"], { env: this.env })));
  }

  /** The pixels, once they have stayed the same for `quietMs`. */
  async restingPixels(quietMs = 200): Promise<Pixels> {
    let last = await this.pixels();
    let since = performance.now();
    return until(async () => {
      const pixels = await this.pixels();
      if (difference(last, pixels)) [last, since] = [pixels, performance.now()];
      return performance.now() - since >= quietMs && pixels;
    });
  }

  async describe(id: number): Promise<Window> {
    const info = await this.run("xwininfo", "-id", String(id));
    const field = (name: string) => Number(new RegExp(`${name}: +(-?\\d+)`).exec(info)?.[1]);
    const [x, y] = [field("upper-left X"), field("upper-left Y")];
    const title = /Window id: \S+ "(.*)"/.exec(info)?.[1] ?? "";
    return { id, title, box: { x, y, width: field("Width"), height: field("Height") } };
  }

  /** The visible windows whose title matches a POSIX extended expression. */
  windows(title = "."): Promise<Window[]> {
    return walkTree(() => this.search(title));
  }

  private async search(title: string): Promise<Window[]> {
    const search = start("xdotool", ["search", "--onlyvisible", "--name", title], { env: this.env });
    const { stdout, stderr, status } = await search.outcome;
    // xdotool also ends with status 1, silently, when nothing matches.
    if (status !== 0 && stderr) throw new Error(`xdotool search failed: ${stderr}`);
    const ids = stdout.toString().split("\n").filter(Boolean);
    const windows = await Promise.all(ids.map((id) => this.describe(Number(id))));
    // GTK keeps a window for its grabs mapped, off the screen.
    return windows.filter(({ box }) => box.x + box.width > 0);
  }

  /** Waits for a visible window with such a title. */
  async window(title: string): Promise<Window> {
    return until(async () => (await this.windows(title))[0], { timeoutMs: 30_000 }).catch(async (cause) => {
      throw new Error(`No window like "${title}" among ${JSON.stringify(await this.windows())}`, { cause });
    });
  }

  async focused(): Promise<Window> {
    return this.describe(Number(await this.run("xdotool", "getwindowfocus")));
  }

  async pointer(): Promise<{ x: number; y: number }> {
    const [, x, y] = /x:(\d+) y:(\d+)/.exec(await this.run("xdotool", "getmouselocation")) ?? [];
    return { x: Number(x), y: Number(y) };
  }

  /** The keys and buttons that are down, such as `key[37]` and `button[1]`. */
  async held(): Promise<string[]> {
    const devices = ["Virtual core XTEST keyboard", "Virtual core XTEST pointer"];
    const states = await Promise.all(devices.map((device) => this.run("xinput", "query-state", device)));
    return states.join("").match(/\w+\[\d+\](?==down)/g) ?? [];
  }

  clipboard(): Promise<string> {
    return this.run("xclip", "-selection", "clipboard", "-out");
  }

  async setClipboard(text: string): Promise<void> {
    // -quiet keeps xclip in the foreground, where it can be ended.
    this.start("xclip", ["-selection", "clipboard", "-quiet"], { input: text });
    await until(async () => (await this.clipboard()) === text);
  }
}
