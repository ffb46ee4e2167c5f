import * as z from "zod";
import type { AppRequest } from "../session/application/launch-plan.ts";
import { dictionary, hostPath, word } from "./fields.ts";

/** With another value of one of these, the app would open on some other screen, or be lost to `disconnect`. */
const OUR_VARIABLES = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "RDPCLI_OWNER"];

/** How `connect` and `linux apps start` are told what to run. */
export const appFlags = {
  application: hostPath.optional().describe("The program to run: a path on the host, or a name on its PATH"),
  app_args: z
    .array(word)
    .max(10_000)
    .optional()
    .describe(`Its arguments, as a JSON array such as '["--new-window"]'`),
  app_env: dictionary(
    z
      .string()
      .max(255)
      .regex(/^[A-Za-z_]\w*$/, "is not a name of a variable")
      .refine((name) => !OUR_VARIABLES.includes(name), "is set by rdp-cli"),
    word,
    1000,
  )
    .optional()
    .describe(`More variables for it, as a JSON object such as '{"LANG":"de_DE.UTF-8"}'`),
  app_profile: z
    .string()
    .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_ -]{0,63}$/u, "expected up to 64 letters, digits, spaces, _ and -")
    .optional()
    .meta({
      placeholder: "name",
      description: "Keep the private profile of Chromium, Firefox or LibreOffice under this name",
    }),
};

export function appRequest(application: string, flags: z.output<z.ZodObject<typeof appFlags>>): AppRequest {
  return { application, args: flags.app_args ?? [], env: flags.app_env ?? {}, profile: flags.app_profile };
}
