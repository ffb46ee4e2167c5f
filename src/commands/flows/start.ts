import * as z from "zod";
import type { RunRecord } from "../../flows/store/runs.ts";
import { RdpError } from "../../protocol/errors.ts";
import { mayUse } from "../../protocol/limits.ts";
import { newId } from "../../session/ids.ts";
import { folderOf } from "../agent-limits.ts";
import type { Call } from "../call.ts";
import { defineCommand } from "../define.ts";
import { dictionary, outPath, sessionId, text } from "../fields.ts";
import { profileName, SavedProfiles } from "../saved-profiles.ts";
import type { Plan } from "./carry-out.ts";
import { flowPath, runFlags } from "./flags.ts";
import { boundParams, checkSecrets, fetchSecrets, givenParams } from "./given.ts";
import {
  checkIdle,
  DEFAULT_PARALLEL,
  launch,
  membersOf,
  ownRecordOf,
  recordOf,
  storeOf,
} from "./live-runs.ts";
import { absolute, readFlow, writeReport } from "./local-files.ts";
import { reportOf, runReport, verdictOf } from "./report.ts";

const MAX_PROFILES = 200;
const MAX_PARAMS = 1000;
const MAX_PARALLEL = 64;

const common = {
  secrets: text.optional().meta({
    stdin: "only",
    operator: true,
    description: "Read NAME=VALUE lines for secret parameters (default: each RDPCLI_SECRET_<NAME>)",
  }),
  detach: z.boolean().default(false).describe("Reply at once, and let the run go on; see `flow status`"),
};

/** Until a run has ended, its report says so. An earlier one must not pass for it. */
const NOT_ENDED = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="flow" tests="1" failures="1"><testcase name="run"><failure message="The run has not ended."/></testcase></testsuite></testsuites>
`;

async function conduct(call: Call, whole: RunRecord, runs: RunRecord[], plan: Plan, isDetached: boolean) {
  const connects = runs.some(({ profile }) => profile !== undefined);
  const environment = connects ? await call.ask({ text: "", secret: true, wantsEnvironment: true }) : null;
  if (whole.junit) await writeReport({ ...call, limits: undefined }, whole.junit, NOT_ENDED, true);
  if (whole.members) plan.store.save(whole);
  const over = launch(call, whole, runs, { ...plan, isDetached, environment });
  if (isDetached) return reportOf(call, recordOf(call, whole.id));
  await over;
  return verdictOf(call, recordOf(call, whole.id));
}

export const flowRun = defineCommand({
  name: "flow run",
  summary: "Run a flow in a session, or on the host of each profile",
  example: "rdp-cli flow run approve.yaml --session s_7k2m9q --param note='Looks right'",
  effect: "admin",
  toolGroup: "flows",
  input: z.object({
    file: flowPath.describe("The flow, in YAML or JSON; @PACK/FILE for one that comes with rdp-cli"),
    session: sessionId.optional().describe("The session; RDPCLI_SESSION by default"),
    profile: z.array(profileName).min(1).max(MAX_PROFILES).optional().meta({
      placeholder: "name",
      repeatable: true,
      description: "In place of --session: connect by this saved profile; may be repeated",
    }),
    param: z.array(text).max(MAX_PARAMS).optional().meta({
      placeholder: "NAME=VALUE",
      repeatable: true,
      unlisted: true,
      description: "A parameter; may be repeated",
    }),
    params: dictionary(z.string().max(255), z.unknown(), MAX_PARAMS)
      .optional()
      .describe("Parameters, as an object"),
    parallel: z
      .int()
      .min(1)
      .max(MAX_PARALLEL)
      .optional()
      .meta({ unlisted: true, description: `How many profiles at a time (default: ${DEFAULT_PARALLEL})` }),
    ledger: z.string().min(1).max(200).optional().meta({
      placeholder: "label",
      operator: true,
      description: "Keep rows in a ledger apart, for new work whose keys were used before",
    }),
    junit: outPath.optional().describe("Write or replace a JUnit XML report"),
    ...common,
  }),
  output: runReport,
  isOpenEnded: () => true,
  async run({ call }, { file, session, profile: profiles, ...args }) {
    const loaded = await readFlow(call, file);
    const { flow } = loaded;
    if (profiles && call.limits && !mayUse("sessions", call.limits))
      throw new RdpError("policy_denied", "A pinned agent cannot connect.", "Leave out --profile.");
    if ((session === undefined) === (profiles === undefined))
      throw new RdpError("usage", "`flow run` takes either --session or --profile.", "Give one of them.");
    if (profiles && new Set(profiles).size < profiles.length)
      throw new RdpError("usage", "A profile is given twice.", "Give each once.");
    const given = givenParams(flow, args.param, args.params);
    const params = boundParams(call, flow, given);
    const secrets = await fetchSecrets(call, flow, args.secrets);
    checkSecrets(flow, secrets);
    if (session !== undefined) call.broker.sessions.get(session).gate.checkFree(undefined);
    for (const name of profiles ?? []) await new SavedProfiles(call.caller).read(name);

    const newRecord = (where: Partial<RunRecord>): RunRecord => ({
      id: newId("r", 8),
      broker: call.broker.runtimeFolder,
      flow: flow.name,
      file: flow.file,
      cwd: folderOf(call),
      params: given,
      ledger: args.ledger,
      limits: call.limits,
      state: "queued",
      started_at: new Date().toISOString(),
      ...where,
    });
    const runs = profiles?.map((profile) => newRecord({ profile })) ?? [newRecord({ session })];
    const members = runs.map(({ id }) => id);
    // The state of several is worked out from theirs.
    const whole =
      runs.length > 1
        ? newRecord({ members, parallel: args.parallel, state: "completed" })
        : (runs[0] as RunRecord);
    whole.junit = args.junit && absolute(call, args.junit);
    return conduct(call, whole, runs, { store: storeOf(call), loaded, params, secrets }, args.detach);
  },
});

export const flowResume = defineCommand({
  name: "flow resume",
  summary: "Go on with a run from the step at which it stopped",
  example: "rdp-cli flow resume --run r_8c3k2m9q",
  effect: "admin",
  toolGroup: "runs",
  input: runFlags.extend({
    uncertain: z
      .enum(["done", "repeat"])
      .optional()
      .describe("For a step that may have been sent: it has had its effect, or is to be sent again"),
    ...common,
  }),
  output: runReport,
  isOpenEnded: () => true,
  async run({ call: asked }, { run, uncertain: decision, ...args }) {
    const stopped = (): { whole: RunRecord; runs: RunRecord[] } => {
      const whole = ownRecordOf(asked, run);
      const members = membersOf(asked, whole);
      for (const member of members) checkIdle(member);
      const runs = members.filter(({ state }) => state === "failed" || state === "interrupted");
      if (runs.length > 0) return { whole, runs };
      throw new RdpError(
        "usage",
        `The run ${run} is ${members[0]?.state}.`,
        "`flow run` starts anew, and leaves finished rows alone.",
      );
    };
    const { cwd, limits, file, params: given, members } = stopped().whole;
    if (members && decision)
      throw new RdpError(
        "usage",
        "--uncertain is about one run, and this one has several.",
        "Resume that profile's own run.",
      );
    const call = { ...asked, caller: { ...asked.caller, cwd }, limits: asked.limits ?? limits };
    const loaded = await readFlow(call, file);
    const params = boundParams(call, loaded.flow, given);
    const secrets = await fetchSecrets(call, loaded.flow, args.secrets);
    const { whole, runs } = stopped();
    return conduct(
      call,
      whole,
      runs,
      { store: storeOf(call), loaded, params, secrets, decision },
      args.detach,
    );
  },
});
