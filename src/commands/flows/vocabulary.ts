import type { Verb, Vocabulary } from "../../flows/format/flow.ts";
import { RdpError } from "../../protocol/errors.ts";
import { toolName } from "../../protocol/manifest.ts";
import type { Command } from "../define.ts";
import { mayBeStep, stepSchema } from "../steps/step.ts";

/** These mean something only in the session that gave them. */
const FLEETING = ["ref", "to_ref", "since"];

/** The command table as a flow sees it. */
export function vocabularyOf(commands: Iterable<Command>): Vocabulary {
  return new Map([...commands].filter(mayBeStep).map((command) => [toolName(command.name), verbOf(command)]));
}

function verbOf(command: Command): Verb {
  const schema = stepSchema(command);
  return {
    schema,
    effect: command.effect,
    fields: Object.keys(command.output.shape),
    objections(args) {
      const fleeting = FLEETING.find((name) => name in args && !String(args[name]).includes("{{"));
      if (fleeting) return [{ path: [fleeting], message: `A \`${fleeting}\` does not outlast its session` }];
      try {
        const { data } = schema.safeParse(args);
        if (data) command.verify(data);
        return [];
      } catch (error) {
        const { message, hint } = RdpError.from(error);
        const said = `${message} ${hint.includes("--help") ? "" : hint}`.trim();
        const inOurWords = said.replaceAll(/--([a-z-]+)/g, (_, flag) => `\`${toolName(flag)}\``);
        // What is wrong with a template can be told only once it is filled in.
        return /\{\{|\}\}/.test(message) ? [] : [{ path: [], message: inOurWords }];
      }
    },
  };
}
