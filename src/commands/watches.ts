import { posix } from "node:path";
import { abortable, pause, scoped } from "../async/abort.ts";
import type { AppWindow } from "../desktop/desktop.ts";
import { type Sighting, sightings } from "../files/arrival.ts";
import { loadTemplate } from "../perception/image/template.ts";
import { callerPath } from "../protocol/caller-paths.ts";
import { RdpError } from "../protocol/errors.ts";
import { type Scene, sceneOf } from "../screen/scene.ts";
import { settle } from "../screen/settle.ts";
import { viewOf } from "../screen/view.ts";
import type { Session } from "../session/session.ts";
import type { Link } from "../session/target.ts";
import type { Call } from "./call.ts";
import { type Condition, type ConditionName, type Findings, globOf } from "./conditions.ts";
import { controlReturned } from "./control-outcome.ts";
import { selectorIn } from "./selector-flags.ts";
import { elementGone, elementSeen, textGone, textSeen } from "./sight-watches.ts";
import { describeWindow, windowsOf } from "./window-fields.ts";

/** Resolves when its condition holds. `since` is what "new" and "changed" are measured from, if not from now. */
export type Watch = (since: Scene | undefined, signal: AbortSignal) => Promise<Findings>;

/** Refuses a condition that makes no sense in this session, before any input is sent on the strength of it. */
type Prepare = (condition: Condition, session: Session, call: Call) => Watch | Promise<Watch>;

const STABLE_MS = 300;
const FILE_QUIET_MS = 500;
const FILE_POLL_MS = 10;
/** The kernel stamps files by a clock that runs up to a tick behind. */
const CLOCK_TICK_MS = 10;

export const WATCHES: Record<ConditionName, Prepare> = {
  changed({ region }, session) {
    viewOf(session.size, region);
    return onScreen(session, async ({ mirror }, since, signal) => {
      await mirror.differs(since?.frame ?? (await mirror.current(signal)), region, signal);
      return {};
    });
  },

  stable({ region, quiet_ms: quietMs = STABLE_MS }, session) {
    viewOf(session.size, region);
    return onScreen(session, async (link, _since, signal) => {
      await settle(link, await sceneOf(link, signal), { quietMs, unchangedMs: quietMs, region }, signal);
      return {};
    });
  },

  window(wanted, session) {
    const isNamed = wanted.title !== undefined || wanted.class !== undefined || wanted.id !== undefined;
    const fold = (text: string): string => text.normalize().toLowerCase();
    const fits = ({ id, title, className, isVisible }: AppWindow): boolean =>
      isVisible &&
      id === (wanted.id ?? id) &&
      fold(title).includes(fold(wanted.title ?? "")) &&
      fold(className) === fold(wanted.class ?? className);

    return onScreen(session, async ({ desktop }, since, signal) => {
      const windows = windowsOf(desktop);
      const now = await abortable(windows.list(), signal);
      // A window that is named may be there already, unless it is to have come since some observation.
      const old = (isNamed && !wanted.since) || wanted.absent ? [] : (since?.windows ?? now).filter(fits);
      const find = (): AppWindow | undefined =>
        windows.latest.findLast((window) => fits(window) && !old.some(({ id }) => id === window.id));
      let found = find();
      await windows.changes.until(() => {
        found = find();
        return Boolean(found) !== Boolean(wanted.absent);
      }, signal);
      return found ? { window: describeWindow(found) } : {};
    });
  },

  text({ text = "", region, absent, source }, session, { caller }) {
    viewOf(session.size, region);
    return onScreen(session, (link, _since, signal) =>
      (absent ? textGone : textSeen)({ session, link, caller, signal }, { text, region, source }),
    );
  },

  async element(condition, session, { caller }) {
    const selector = selectorIn(condition) ?? {};
    if (selector.image) await loadTemplate(callerPath(caller, selector.image), session.size);
    return onScreen(session, (link, _since, signal) =>
      (condition.absent ? elementGone : elementSeen)({ session, link, caller, signal }, selector),
    );
  },

  exit({ id }, { target }) {
    const app = id === undefined ? target.app : target.apps.get(id);
    if (!app)
      throw new RdpError(
        "usage",
        "This session has no app of its own.",
        "Give the --id of one from `linux apps list`.",
      );
    return async (_since, signal) => {
      await target.apps.changes.until(() => app.exitStatus !== undefined, signal);
      return { exit_status: app.exitStatus };
    };
  },

  async file({ path, pattern, absent, quiet_ms: quietMs = FILE_QUIET_MS }, session, { signal: preparing }) {
    const { root } = session.files;
    const glob = globOf({ path, pattern });
    const start = performance.now();
    const given = pattern === undefined ? posix.dirname(path ?? "") : (path ?? ".");
    const locate = async (signal: AbortSignal): Promise<string> =>
      (await abortable(root.locate(await root.files(signal), given), signal)).path;
    const folder = await locate(preparing);

    return async (since, signal) => {
      // An app has often saved before the wait for that has begun.
      const from = (since?.time ?? session.gate.lastInputAt ?? start) - CLOCK_TICK_MS;
      const shell = await (await session.route.host(signal)).openShell(signal);
      try {
        for (; ; await pause(FILE_POLL_MS, signal)) {
          const seen = await sightings(shell, folder, glob, signal);
          if (absent && seen.length === 0) return {};
          const isReady = ({ size, ageMs }: Sighting): boolean =>
            size > 0 && ageMs >= quietMs && performance.now() - ageMs >= from;
          const [file] = absent ? [] : seen.filter(isReady).sort((a, b) => a.ageMs - b.ageMs);
          if (file)
            return {
              file: { path: posix.relative(root.path, posix.join(folder, file.name)), size: file.size },
            };
        }
      } finally {
        shell.close();
      }
    };
  },

  transfer({ transfer_id: id }, { files: { transfers } }, { limits }) {
    const chosen = id === undefined ? transfers.outstanding : [transfers.take(id, limits)];
    return async (_since, signal) => {
      await Promise.all(chosen.map((transfer) => transfer.wait(signal)));
      return { transfer_ids: chosen.map(({ record }) => record.id) };
    };
  },

  control: (_condition, session) => (_since, signal) => controlReturned(session, signal),
};

/** A watch of the screen ends with the link, and Private refuses it. */
function onScreen(
  session: Session,
  watch: (link: Link, since: Scene | undefined, signal: AbortSignal) => Promise<Findings>,
): Watch {
  return (since, signal) =>
    session.lookToTheEnd(signal, (link, allowed) =>
      scoped([allowed, link.desktop.closed], (linked) => watch(link, since, linked)),
    );
}
