import { RdpError } from "../../protocol/errors.ts";
import type { CallOptions, Screenshot, Session } from "../types.ts";
import { Computer, type ComputerOptions, whatWasSent } from "./computer.ts";

type Held = { keys?: string[] | null };
type Point = { x: number; y: number };

export type OpenAIAction =
  | ({ type: "click"; button: "left" | "right" | "wheel" | "back" | "forward" } & Point & Held)
  | ({ type: "double_click" | "move" } & Point & Held)
  | ({ type: "scroll"; scroll_x: number; scroll_y: number } & Point & Held)
  | ({ type: "drag"; path: Point[] } & Held)
  | { type: "keypress"; keys: string[] }
  | { type: "type"; text: string }
  | { type: "screenshot" | "wait" };

export interface OpenAISafetyCheck {
  id: string;
  code?: string | null;
  message?: string | null;
}

export interface OpenAIComputerCall {
  type: "computer_call";
  call_id: string;
  action?: OpenAIAction;
  actions?: OpenAIAction[];
  pending_safety_checks?: OpenAISafetyCheck[];
}

export type OpenAIInputItem =
  | {
      type: "computer_call_output";
      call_id: string;
      output: { type: "computer_screenshot"; image_url: string };
      acknowledged_safety_checks?: OpenAISafetyCheck[];
    }
  /** A call's output can only be an image, so a failure is told in a message after it. */
  | { type: "message"; role: "user"; content: string };

export interface OpenAIOptions extends ComputerOptions {
  /** Asks a person whether to go on despite the API's safety checks. Without a yes, `run` throws and sends nothing. */
  confirm?(checks: OpenAISafetyCheck[]): boolean | Promise<boolean>;
}

export interface OpenAIComputer {
  /** For `tools`. */
  readonly tool: { type: "computer" };
  /** For `tools`, with the model computer-use-preview. */
  readonly previewTool: {
    type: "computer_use_preview";
    environment: "linux";
    display_width: number;
    display_height: number;
  };
  /** Carries out the computer calls in a response's output, up to the first failure, and gives the next request's input. */
  run(output: readonly { type: string }[], options?: CallOptions): Promise<OpenAIInputItem[]>;
}

/** The API scrolls by pixels, and X11 by steps of the wheel. */
const PIXELS_PER_STEP = 100;
const WAIT_S = 1;

const stepsOf = (pixels: number): number => Math.sign(pixels) * Math.ceil(Math.abs(pixels) / PIXELS_PER_STEP);

/** The API writes every key in capitals, so a letter's case says nothing. */
function chordOf(keys: string[]): string {
  return keys
    .map((key) => (key === " " ? "space" : key === "+" ? "plus" : key.length === 1 ? key.toLowerCase() : key))
    .join("+");
}

function unsupported(what: string, hint: string): never {
  throw new RdpError("unsupported", `This computer cannot ${what}.`, hint);
}

async function perform(computer: Computer, action: OpenAIAction, options: CallOptions): Promise<Screenshot> {
  if (action.type === "screenshot") return computer.look(options);
  if (action.type === "wait") return computer.wait(WAIT_S, options);
  const { view } = computer;
  const modifiers = "keys" in action && action.keys?.length ? chordOf(action.keys) : undefined;
  switch (action.type) {
    case "click": {
      const { x, y, button } = action;
      if (button === "back" || button === "forward")
        unsupported(`click the ${button} button`, "Press ALT with LEFT or RIGHT.");
      return view.click({ x, y, button: button === "wheel" ? "middle" : button, modifiers }, options);
    }
    case "double_click":
      return view.click({ x: action.x, y: action.y, count: 2, modifiers }, options);
    case "move":
      if (modifiers) unsupported("hold keys during a move", "Move without keys.");
      return view.move({ x: action.x, y: action.y }, options);
    case "scroll": {
      const { x, y, scroll_x, scroll_y } = action;
      if (scroll_x === 0 && scroll_y === 0) return view.move({ x, y }, options);
      return view.scroll({ x, y, dx: stepsOf(scroll_x), dy: stepsOf(scroll_y), modifiers }, options);
    }
    case "drag":
      return drag(computer, action.path, modifiers, options);
    case "keypress":
      return view.key({ keys: modifiers ?? "" }, options);
    case "type":
      return view.type({ text: action.text }, options);
    default:
      return unsupported(`do ${(action as { type: string }).type}`, "Use another action.");
  }
}

async function drag(
  computer: Computer,
  path: Point[],
  modifiers: string | undefined,
  options: CallOptions,
): Promise<Screenshot> {
  const [from, ...rest] = path.map(({ x, y }) => ({ x, y }));
  const to = rest.at(-1);
  if (!from || !to) throw new RdpError("usage", "A drag needs two points.", "Give its start and its end.");
  if (rest.length === 1) return computer.view.drag({ ...from, toX: to.x, toY: to.y, modifiers }, options);
  if (modifiers) unsupported("hold keys along a path", "Drag with only a start and an end.");
  const { width, height } = computer.view;
  if (rest.some(({ x, y }) => !(x >= 0 && x < width && y >= 0 && y < height)))
    throw new RdpError("usage", `The path leaves the ${width}x${height} screen.`, "Keep it inside.");

  await computer.view.mouseDown({ ...from, screenshot: false }, options);
  try {
    // What is dragged changes the pixels on its way.
    for (const point of rest)
      await (await computer.look(options)).move({ ...point, allowChanged: true, screenshot: false }, options);
  } catch (error) {
    await computer.view.mouseUp({ screenshot: false }).catch(() => {});
    throw error instanceof RdpError ? error.with({ dispatched: true }) : error;
  }
  return computer.view.mouseUp({}, options);
}

/** Carries out the calls of OpenAI's computer tool on a session. */
export async function openAIComputer(
  session: Session,
  settings: OpenAIOptions = {},
): Promise<OpenAIComputer> {
  const computer = await Computer.on(session, settings);

  /** A person may take over again before the model has had its look. */
  const lookAgain = (options: CallOptions): Promise<Screenshot> =>
    computer.look(options).catch(async (cause) => {
      if ((await computer.explain(cause, options)).code !== "private") throw cause;
      return lookAgain(options);
    });

  async function run(
    output: readonly { type: string }[],
    options: CallOptions = {},
  ): Promise<OpenAIInputItem[]> {
    const calls = output.filter(({ type }) => type === "computer_call") as OpenAIComputerCall[];
    const checks = calls.flatMap((call) => call.pending_safety_checks ?? []);
    if (checks.length > 0 && !(await settings.confirm?.(checks))) {
      const reasons = checks.map(({ message, code }) => message ?? code).join(" ");
      const hint = "Have a person decide, through the option `confirm`.";
      throw new RdpError("policy_denied", `A safety check is pending. ${reasons}`, hint, {
        dispatched: false,
        checks,
      });
    }

    const items: OpenAIInputItem[] = [];
    let failure: string | undefined;
    let done = 0;
    for (const { call_id, action, actions, pending_safety_checks: acknowledged } of calls) {
      let view: Screenshot | undefined;
      try {
        for (const each of failure ? [] : actions?.length ? actions : action ? [action] : []) {
          view = computer.show(await perform(computer, each, options));
          done++;
        }
      } catch (cause) {
        const error = await computer.explain(cause, options);
        // Other messages may quote the screen, which must not speak with the user's voice.
        const why = error.code === "usage" || error.code === "unsupported" ? ` ${error.message}` : "";
        failure = `Computer action ${done + 1} failed (${error.code}), and any after it were left out.${why} ${whatWasSent(error)} ${error.hint}`;
        view = undefined;
      }
      const { image } = view ?? (await lookAgain(options));
      items.push({
        type: "computer_call_output",
        call_id,
        output: {
          type: "computer_screenshot",
          image_url: `data:image/png;base64,${image.toString("base64")}`,
        },
        ...(acknowledged?.length && { acknowledged_safety_checks: acknowledged }),
      });
    }
    return failure ? [...items, { type: "message", role: "user", content: failure }] : items;
  }

  const size = { display_width: computer.width, display_height: computer.height };
  return {
    tool: { type: "computer" },
    previewTool: { type: "computer_use_preview", environment: "linux", ...size },
    run,
  };
}
