import { RdpError } from "../../protocol/errors.ts";
import { familyOf } from "./profiles.ts";
import type { Launch, Survey } from "./supervisor.ts";

export interface AppRequest {
  application: string;
  args: string[];
  env: Record<string, string>;
  profile?: string;
}

export interface LaunchPlan extends Omit<Launch, "cwd"> {
  /** The folder of a profile that outlives the session, which only one session may use at a time. */
  keptProfile?: string;
}

/** The command line for an app, with a private profile if it is of a kind that needs one. */
export function planLaunch(
  { args, env, profile }: AppRequest,
  survey: Omit<Survey, "hasXvfb">,
  appFolder: string,
): LaunchPlan {
  const family = familyOf(survey.program, survey.realProgram);
  // These leave sockets and folders in TMPDIR when they are ended by force.
  const variables = family ? { TMPDIR: `${appFolder}/tmp`, ...env } : env;
  if (!family || args.some((argument) => family.ownProfile.test(argument))) {
    if (profile === undefined) return { argv: [survey.program, ...args], env: variables };
    throw new RdpError(
      "usage",
      family
        ? "--app-args already names a profile."
        : `--app-profile is for Chromium, Firefox and LibreOffice, not for ${survey.program}.`,
      "Leave out --app-profile.",
    );
  }
  const keptProfile = profile && `${survey.home}/.rdp-cli/app-profiles/${family.name}/${profile}`;
  return {
    argv: [survey.program, ...family.argumentsFor(keptProfile ?? `${appFolder}/profile`), ...args],
    env: variables,
    keptProfile,
  };
}
