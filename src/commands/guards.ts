import type * as z from "zod";
import type { Desktop } from "../desktop/desktop.ts";
import { RdpError } from "../protocol/errors.ts";
import type { Admission } from "../session/admission.ts";
import type { Observation } from "../session/observations.ts";
import type { Session } from "../session/session.ts";
import type { Call } from "./call.ts";
import type { Take } from "./flows/record/agent.ts";
import { expectOutcome, type outcomeFlags } from "./outcome.ts";
import type { Oversight } from "./oversight/oversight.ts";

export type InputContext = Admission & { call: Call; session: Session };

/** What a handler is given, by its effect. The guards of that effect have been applied. */
export interface Contexts {
  admin: { call: Call };
  observe: { call: Call; session: Session };
  /** The signal of its call also fires when the agent loses control. */
  change: { call: Call; session: Session };
  input: InputContext;
  /** To clients this is input. It passes no gate itself, since each of its steps does. */
  steps: { call: Call; session: Session; cited: Observation; allowChanged: boolean };
}

export type Kind = keyof Contexts;

/** One call of a command that works in a session. */
export interface Job<T> {
  name: string;
  kind: Kind;
  args: z.output<typeof outcomeFlags> & { observation?: string; allow_changed: boolean };
  oversight: Oversight;
  /** Only while the session is being recorded. */
  take: Take | undefined;
  narrate(): string | undefined;
  releases(desktop: Desktop): boolean;
  run(context: Contexts[Kind]): Promise<T>;
}

/** Runs a job behind the guards that its effect calls for. */
export async function guarded<T extends object>(call: Call, session: Session, job: Job<T>): Promise<T> {
  job.oversight.permit();
  if (job.kind === "change") return change(call, session, job);
  if (job.kind === "input") return input(call, session, job);
  if (job.kind === "steps") return steps(call, session, job);
  await job.oversight.approve(call.signal);
  return job.run({ call, session });
}

function change<T>(call: Call, session: Session, job: Job<T>): Promise<T> {
  const { gate } = session;
  // Files can be moved meanwhile without upsetting a run.
  if (!job.name.startsWith("files ")) gate.checkFree(call.run);
  const deed = gate.activity.add(summaryOf(job));
  return gate
    .asAgent(call.signal, async (signal) => {
      await job.oversight.approve(signal);
      job.oversight.sending();
      return job.run({ call: { ...call, signal }, session });
    })
    .catch((error) => {
      gate.activity.fail(deed, RdpError.from(error).code);
      throw error;
    });
}

async function input<T extends object>(call: Call, session: Session, job: Job<T>): Promise<T> {
  const { args, take } = job;
  const outcome = await expectOutcome(call, session, args);
  const request = {
    summary: summaryOf(job),
    run: call.run,
    overseer: job.oversight,
    token: args.observation,
    allowChanged: args.allow_changed,
    signal: call.signal,
    releases: job.releases,
  };
  const sent = await session.gate.input(request, (admission) => {
    const send = (): Promise<T> => job.run({ ...admission, call, session });
    return take ? take.around(admission, send) : send();
  });
  return { ...sent.result, ...(await outcome(sent)) };
}

async function steps<T extends object>(
  call: Call,
  session: Session,
  { args, oversight, run }: Job<T>,
): Promise<T> {
  const outcome = await expectOutcome(call, session, args);
  const cited = await session.gate.cite(args.observation, call.signal);
  await oversight.approve(call.signal);
  oversight.sending();
  const result = await run({ call, session, cited, allowChanged: args.allow_changed });
  const before = Promise.resolve(cited.scene);
  return { ...result, ...(await outcome({ result, view: cited.view, before })) };
}

function summaryOf({ name, narrate }: Job<unknown>): string {
  return narrate() ?? name.replace(/^./, (first) => first.toUpperCase());
}
