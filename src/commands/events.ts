import * as z from "zod";
import { Changes } from "../async/changes.ts";
import { isPrivate } from "../session/control-state.ts";
import type { Session } from "../session/session.ts";
import { defineCommand } from "./define.ts";
import { describeSession, sessionStatus } from "./session-status.ts";
import { describeTransfer, transferStatus } from "./transfers.ts";
import { withoutSecrets } from "./typed-secrets.ts";
import { describeWindow, windowFields } from "./window-fields.ts";

const link = sessionStatus.pick({ state: true, reason: true }).extend({ type: z.literal("link") });
const control = sessionStatus
  .pick({ control: true, private: true, handoff: true })
  .extend({ type: z.literal("control") });
const window = z.object({
  type: z.literal("window"),
  change: z
    .enum(["present", "opened", "renamed", "closed"])
    .describe("`present` if it was there at the start"),
  window: windowFields,
});
const transfer = z.object({ type: z.literal("transfer"), transfer: transferStatus });

const time = { time: z.string().describe("When the broker saw it, in ISO 8601") };
export const sessionEvent = z.union([
  link.extend(time),
  control.extend(time),
  window.extend(time),
  transfer.extend(time),
]);

type News = z.input<typeof link | typeof control | typeof window | typeof transfer>;

/** Each call gives what has become true of a session since the last. The first gives how things stand. */
function newsOf(session: Session): () => News[] {
  const told = new Map<string, string>();
  const isNew = (subject: string, ...facts: unknown[]): boolean =>
    told.get(subject) !== JSON.stringify(facts) && Boolean(told.set(subject, JSON.stringify(facts)));
  let known: Map<number, z.input<typeof windowFields>> | undefined;
  for (const { id, state } of session.files.transfers.own) {
    if (state !== "queued" && state !== "running") isNew(id, state);
  }

  function windowNews(): News[] {
    const before = known;
    const now = new Map(
      session.lastLink?.desktop.windows?.latest.map((each) => [each.id, describeWindow(each)]),
    );
    known = now;
    const news = [...now.values()].flatMap((window): News[] => {
      const title = before?.get(window.id)?.title;
      const change = !before ? "present" : title === undefined ? "opened" : "renamed";
      return title === window.title ? [] : [{ type: "window", change, window }];
    });
    const gone = [...(before?.values() ?? [])].filter(({ id }) => !now.has(id));
    return [...news, ...gone.map((window): News => ({ type: "window", change: "closed", window }))];
  }

  return () => {
    const { state, reason, control, private: hidden, handoff } = describeSession(session);
    const news: News[] = [];
    if (isNew("link", state)) news.push({ type: "link", state, reason });
    if (isNew("control", control, hidden, handoff))
      news.push({ type: "control", control, private: hidden, handoff });
    // What came and went under Private is never told.
    if (!isPrivate(session.control.state)) news.push(...windowNews());
    for (const record of session.files.transfers.own) {
      if (isNew(record.id, record.state)) news.push({ type: "transfer", transfer: describeTransfer(record) });
    }
    return news;
  };
}

export const events = defineCommand({
  name: "events",
  summary: "Print a line of JSON for each change of link, control, windows or transfers, until disconnected",
  example: "rdp-cli events --session s_7k2m9q --type window",
  effect: "observe",
  toolGroup: "none",
  input: z.object({
    type: z
      .array(z.enum(["link", "control", "window", "transfer"]))
      .max(100)
      .optional()
      .meta({
        placeholder: "link|control|window|transfer",
        repeatable: true,
        description: "Only events of this type; may be repeated",
      }),
    count: z.int().min(1).optional().describe("End after this many. The first ones say how things stand"),
  }),
  output: z.object({ events: z.int().describe("How many were printed") }),
  isOpenEnded: () => true,
  async run({ call, session }, { type, count = Number.POSITIVE_INFINITY }) {
    const next = newsOf(session);
    const anything = new Changes();
    using listening = new DisposableStack();
    for (const { changes } of [session, session.handoff, session.files.transfers])
      listening.defer(changes.listen(() => anything.notify()));
    let sent = 0;
    const tell = (): boolean => {
      for (const news of next()) {
        if (sent === count || type?.includes(news.type) === false) continue;
        call.emit({ ...withoutSecrets(session, news), time: new Date().toISOString() });
        sent++;
      }
      return sent === count || session.closing.aborted;
    };
    await anything.until(tell, call.signal);
    return { events: sent };
  },
});
