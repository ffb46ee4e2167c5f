import { RdpError } from "../../protocol/errors.ts";
import type { CallOptions, Screenshot, Session } from "../types.ts";
import { Computer, type ComputerOptions, type Point, whatWasSent } from "./computer.ts";

/** The arguments of any action of the computer tool. */
export interface AnthropicInput {
  coordinate?: number[] | null;
  start_coordinate?: number[];
  region?: number[];
  text?: string | null;
  /** Where the single tool has the keys to hold during a click. */
  key?: string | null;
  repeat?: number | null;
  duration?: number;
  scroll_direction?: "up" | "down" | "left" | "right";
  scroll_amount?: number;
}

export type AnthropicAction =
  | "screenshot"
  | "zoom"
  | "wait"
  | "cursor_position"
  | `${"left" | "middle" | "right" | "double" | "triple"}_click`
  | "mouse_move"
  | "left_mouse_down"
  | "left_mouse_up"
  | "left_click_drag"
  | "scroll"
  | "key"
  | "hold_key"
  | "type";

type Content =
  | { type: "text"; text: string }
  | { type: "image"; source: { type: "base64"; media_type: "image/png"; data: string } };

export interface AnthropicToolResult {
  type: "tool_result";
  tool_use_id: string;
  toolset_name?: string;
  content: Content[];
  is_error?: boolean;
}

export interface AnthropicComputer {
  /** For `tools`. */
  readonly toolset: { type: "computer_toolset_20260801" };
  /** For `tools`, with models that take the single tool. */
  readonly tool: {
    type: "computer_20251124";
    name: "computer";
    display_width_px: number;
    display_height_px: number;
    enable_zoom: true;
  };
  /** Carries out the computer's calls among a message's blocks, in order and up to the first failure, and answers each. */
  run(content: readonly { type: string }[], options?: CallOptions): Promise<AnthropicToolResult[]>;
}

interface ToolUse {
  type: string;
  id: string;
  name?: string;
  toolset_name?: string | null;
  input?: AnthropicInput & { action?: string };
}

/** Text to reply with, or an image to show. */
type Action = (
  computer: Computer,
  input: AnthropicInput,
  options: CallOptions,
) => Promise<Screenshot | string>;

const MAX_REPEATS = 100;

function misuse(message: string): never {
  throw new RdpError("usage", message, "Correct the call.");
}

function pointOf(pair: number[] | null | undefined, name = "coordinate"): Point {
  const [x, y] = Array.isArray(pair) && pair.length === 2 ? pair : [];
  return typeof x === "number" && typeof y === "number" ? { x, y } : misuse(`${name} must be [x, y].`);
}

async function targetOf(
  computer: Computer,
  { coordinate, text, key }: AnthropicInput,
  options: CallOptions,
): Promise<Point & { modifiers?: string }> {
  const point = coordinate ? pointOf(coordinate) : await computer.pointer(options);
  return { ...point, modifiers: text || key || undefined };
}

const textOf = ({ text }: AnthropicInput): string => text ?? misuse("text is required.");

const clicking =
  (button: "left" | "middle" | "right", count = 1): Action =>
  async (computer, input, options) =>
    computer.view.click({ ...(await targetOf(computer, input, options)), button, count }, options);

const ACTIONS: Record<AnthropicAction, Action> = {
  screenshot: (computer, _, options) => computer.look(options),
  zoom(computer, { region }, options) {
    const corners =
      Array.isArray(region) && region.length === 4 ? region : misuse("region must be [x0, y0, x1, y1].");
    return computer.zoom(
      pointOf(corners.slice(0, 2), "region"),
      pointOf(corners.slice(2), "region"),
      options,
    );
  },
  wait: (computer, { duration }, options) => computer.wait(Number(duration), options),
  async cursor_position(computer, _, options) {
    const { x, y } = await computer.pointer(options);
    return `X=${x},Y=${y}`;
  },
  left_click: clicking("left"),
  middle_click: clicking("middle"),
  right_click: clicking("right"),
  double_click: clicking("left", 2),
  triple_click: clicking("left", 3),
  mouse_move: ({ view }, { coordinate }, options) => view.move(pointOf(coordinate), options),
  left_mouse_down: ({ view }, _, options) => view.mouseDown({}, options),
  left_mouse_up: ({ view }, _, options) => view.mouseUp({}, options),
  left_click_drag({ view }, { start_coordinate, coordinate, text, key }, options) {
    const [from, to] = [pointOf(start_coordinate, "start_coordinate"), pointOf(coordinate)];
    return view.drag({ ...from, toX: to.x, toY: to.y, modifiers: text || key || undefined }, options);
  },
  async scroll(computer, input, options) {
    const steps = Number(input.scroll_amount);
    const turns = { up: { dy: -steps }, down: { dy: steps }, left: { dx: -steps }, right: { dx: steps } };
    const turn =
      turns[input.scroll_direction as "up"] ?? misuse("scroll_direction must be up, down, left or right.");
    return computer.view.scroll({ ...(await targetOf(computer, input, options)), ...turn }, options);
  },
  key({ view }, input, options) {
    const length = input.repeat ?? 1;
    if (!Number.isInteger(length) || length < 1 || length > MAX_REPEATS)
      misuse(`repeat must be from 1 to ${MAX_REPEATS}.`);
    return view.key({ keys: Array.from({ length }, () => textOf(input)).join(" ") }, options);
  },
  hold_key: ({ view }, input, options) =>
    view.key({ keys: textOf(input), holdMs: Math.round(Number(input.duration) * 1000) }, options),
  type: ({ view }, input, options) => view.type({ text: textOf(input) }, options),
};

const text = (words: string): Content => ({ type: "text", text: words });
const picture = ({ image }: Screenshot): Content => ({
  type: "image",
  source: { type: "base64", media_type: "image/png", data: image.toString("base64") },
});

/** Carries out the calls of Anthropic's computer tool on a session. */
export async function anthropicComputer(
  session: Session,
  settings: ComputerOptions = {},
): Promise<AnthropicComputer> {
  const computer = await Computer.on(session, settings);

  async function run(
    content: readonly { type: string }[],
    options: CallOptions = {},
  ): Promise<AnthropicToolResult[]> {
    const calls = (content as ToolUse[]).filter(
      ({ type, name, toolset_name }) => type === "tool_use" && (toolset_name ?? name) === "computer",
    );
    const results: AnthropicToolResult[] = [];
    /** The result of the turn's latest input, which is the only one worth an image's tokens. */
    let owed: { result: AnthropicToolResult; view: Screenshot } | undefined;
    for (const { id, name, toolset_name, input = {} } of calls) {
      const result: AnthropicToolResult = {
        type: "tool_result",
        tool_use_id: id,
        content: [],
        ...(toolset_name && { toolset_name }),
      };
      const action = String(toolset_name ? name : input.action);
      if (results.push(result) > 1 && results.at(-2)?.is_error) {
        Object.assign(result, {
          is_error: true,
          content: [text("Not carried out, since an earlier action failed.")],
        });
        continue;
      }
      try {
        if (!Object.hasOwn(ACTIONS, action)) misuse(`There is no action ${action}.`);
        const outcome = await ACTIONS[action as AnthropicAction](computer, input, options);
        if (typeof outcome === "string") result.content.push(text(outcome));
        else if ("dispatched" in outcome) {
          result.content.push(text("Sent."));
          owed = { result, view: computer.show(outcome) };
        } else {
          result.content.push(picture(outcome));
          if (action !== "zoom") owed = undefined;
        }
      } catch (cause) {
        const error = await computer.explain(cause, options);
        result.is_error = true;
        result.content.push(text(`${error.code}: ${error.message} ${whatWasSent(error)} ${error.hint}`));
      }
    }
    owed?.result.content.push(picture(owed.view));
    return results;
  }

  const size = { display_width_px: computer.width, display_height_px: computer.height };
  return {
    toolset: { type: "computer_toolset_20260801" },
    tool: { type: "computer_20251124", name: "computer", ...size, enable_zoom: true },
    run,
  };
}
