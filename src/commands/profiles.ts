import * as z from "zod";
import { callerPath } from "../protocol/caller-paths.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import type { Arguments, Caller } from "../protocol/messages.ts";
import { connectFlags } from "./connect.ts";
import { defineCommand } from "./define.ts";
import { placeOf } from "./endpoint-flags.ts";
import { mappingLocalPaths } from "./fields.ts";
import { missing } from "./flag-rules.ts";
import { profileName, SavedProfiles } from "./saved-profiles.ts";

const savable = connectFlags.omit({ password: true, profile: true, reattach: true });
type Flags = z.output<typeof savable>;

/** A setting whose name ends as that of a secret does, or a URL with a password in it. */
const SECRET =
  /(pass(word|wd|phrase)?|secret|token|credentials?|(api|access|secret|private)[-_]?key)=(?!$)|:\/\/[^/@:\s]*:[^/@\s]+@/i;
const SECRET_OPTION = /^--?([\w-]+-)?(password|passphrase|secret|token|api-?key)$/i;
/** What an agent is shown of a profile, which is enough to choose one. */
const SUMMARY = ["protocol", "via", "host", "user", "local", "application", "display"];

const name = profileName.describe("The profile's name");

export const profileSave = defineCommand({
  name: "profile save",
  summary: "Keep flags of `connect` under a name, for --profile",
  example: "rdp-cli profile save --name notes --host build.example --application gedit",
  effect: "admin",
  toolGroup: "none",
  input: z.object({
    name,
    ...savable.shape,
    replace: z.boolean().default(false).describe("Replace a profile of that name"),
  }),
  output: z.object({ name: z.string(), path: z.string().describe("The file that holds it") }),
  async run({ call: { caller } }, args) {
    const flags = anchored(args, caller);
    if (Object.keys(flags).length === 0) missing("A flag to save");
    if (flags.host || flags.local || flags.via) placeOf(flags, caller);
    refuseSecrets(flags);
    const profiles = new SavedProfiles(caller);
    await profiles.save(args.name, flags, args.replace);
    return { name: args.name, path: profiles.path(args.name) };
  },
});

export const profileList = defineCommand({
  name: "profile list",
  summary: "List the saved profiles",
  example: "rdp-cli profile list",
  effect: "admin",
  toolGroup: "sessions",
  harm: "changes_nothing",
  input: z.object({}),
  output: z.object({
    profiles: z
      .array(z.object({ name: z.string(), flags: z.looseObject({}), problem: z.string().optional() }))
      .describe("`problem` says why a file cannot be read"),
  }),
  async run({ call: { caller, limits } }) {
    const saved = new SavedProfiles(caller);
    const shown = (flags: Arguments): Arguments =>
      Object.fromEntries(Object.entries(flags).filter(([flag]) => !limits || SUMMARY.includes(flag)));
    const profiles = [];
    for (const name of await saved.names()) {
      const entry = await saved.read(name).then(
        (flags) => ({ flags: shown(flags) }),
        (error) => ({ flags: {}, problem: messageOf(error) }),
      );
      profiles.push({ name, ...entry });
    }
    return { profiles };
  },
});

export const profileRemove = defineCommand({
  name: "profile remove",
  summary: "Remove a saved profile",
  example: "rdp-cli profile remove --name notes",
  effect: "admin",
  toolGroup: "none",
  input: z.object({ name }),
  output: z.object({ name: z.string() }),
  async run({ call }, args) {
    await new SavedProfiles(call.caller).remove(args.name);
    return { name: args.name };
  },
});

/** The flags to save, with this machine's paths made to mean the same from any folder. */
function anchored(given: Flags, caller: Caller): Flags {
  const absolute = (path: string): string => callerPath(caller, path);
  const flags = mappingLocalPaths(absolute, () => z.object(savable.shape).parse(given));
  if (given.ssh_config === "none") flags.ssh_config = "none";
  if (!flags.local) return flags;
  flags.linux_file_root &&= absolute(flags.linux_file_root);
  flags.xauthority &&= absolute(flags.xauthority);
  if (flags.application?.includes("/")) flags.application = absolute(flags.application);
  return flags;
}

function refuseSecrets({ app_env = {}, app_args = [] }: Flags): void {
  const variable = Object.keys(app_env).find((name) => SECRET.test(`${name}=${app_env[name]}`));
  const index = app_args.findIndex((word) => SECRET.test(word) || SECRET_OPTION.test(word));
  if (variable === undefined && index < 0) return;
  throw new RdpError(
    "usage",
    `${variable ? `${variable} in --app-env` : `--app-args[${index}]`} looks like a secret, and a profile holds none.`,
    "Leave that flag out here, and give it to `connect` beside --profile.",
  );
}
