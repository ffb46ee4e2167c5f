import type { z } from "zod";
import { likeliest } from "../perception/names.ts";
import { RdpError } from "../protocol/errors.ts";
import { flagName } from "../protocol/manifest.ts";
import type { Arguments } from "../protocol/messages.ts";

const MAX_QUOTED = 100;

/** Says what is wrong with a command's arguments, in terms of its flags. */
export function refusal(
  command: string,
  issues: z.core.$ZodIssue[],
  given: Arguments,
  known: string[] = [],
): RdpError {
  const sentences = issues.slice(0, 5).map((issue) => {
    if (issue.code === "unrecognized_keys" && issue.path.length === 0) {
      const strays = issue.keys.slice(0, 5).map((key) => key.slice(0, MAX_QUOTED));
      const meant = strays.flatMap((key) => likeliest(key, known) ?? []);
      const question =
        meant.length > 0 ? ` Did you mean ${[...new Set(meant)].map(flagName).join(" and ")}?` : "";
      return `\`${command}\` has no ${strays.map(flagName).join(" or ")}.${question}`;
    }
    const [field, ...inside] = issue.path.map(String);
    const flag = flagName(field ?? "");
    if (given[field ?? ""] === undefined) return `${flag} is required.`;
    if (given[field ?? ""] === "" && issue.code === "too_small") return `${flag} must not be empty.`;
    const message =
      issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
    const place = inside.map((step) => `[${step.slice(0, MAX_QUOTED)}]`).join("");
    return `${flag}${place}: ${message.slice(0, 10 * MAX_QUOTED).replace(/^Invalid (input|option): /, "")}.`;
  });
  const isLimit = issues.some(
    (issue) =>
      (issue.code === "custom" && issue.params?.limit) ||
      (issue.code === "too_big" && issue.origin !== "number" && issue.origin !== "int"),
  );
  return new RdpError(
    isLimit ? "limit_exceeded" : "usage",
    sentences.join(" "),
    `See \`rdp-cli ${command} --help\`.`,
  );
}
