import type { z } from "zod";
import { RdpError } from "../../protocol/errors.ts";
import { toolName } from "../../protocol/manifest.ts";
import type { Command } from "../define.ts";

/** A command's tool name, and its arguments. */
export interface Step {
  do: string;
  [argument: string]: unknown;
}

/** The runner gives these itself, and an image cannot come along with a step's reply. */
const NOT_FOR_STEPS = ["session", "observation", "allow_changed", "inline", "screenshot"];

/** Whatever works inside one session, and ends. */
export function mayBeStep({ name, effect }: Command): boolean {
  return effect !== "admin" && name !== "batch" && name !== "events";
}

export function stepSchema({ input }: Command): z.ZodObject {
  const omitted = NOT_FOR_STEPS.filter((flag) => flag in input.shape).map((flag) => [flag, true]);
  return input.omit(Object.fromEntries(omitted));
}

/** The command of a step. Its name may also be spelt as on the command line or in the SDK. */
export function commandOf(step: Step, commands: ReadonlyMap<string, Command>): Command {
  const name = toolName(step.do.replaceAll(/(?<=[a-z])[A-Z]/g, "_$&").toLowerCase());
  const command = commands.get(name);
  if (!command || !mayBeStep(command)) {
    const names = [...commands].flatMap(([each, other]) => (mayBeStep(other) ? each : []));
    throw new RdpError(
      "usage",
      command ? `\`${name}\` cannot be a step.` : `There is no command ${JSON.stringify(step.do)}.`,
      `A step does one of: ${names.join(", ")}.`,
    );
  }
  const stray = NOT_FOR_STEPS.find((flag) => flag in step);
  if (stray) throw new RdpError("usage", `A step takes no \`${stray}\`.`, "Leave it out.");
  return command;
}
