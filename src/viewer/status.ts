import { basename } from "node:path/posix";
import { type ControlState, isPrivate, type Person, shows } from "../session/control-state.ts";
import type { Session } from "../session/session.ts";
import type { Status } from "./wire/messages.ts";

export interface Standpoint {
  person: Person;
  canControl: boolean;
  /** The state of control that has taken full effect. */
  announced: ControlState;
  viewers: number;
}

/** The session as one page is told of it. */
export function statusFor(session: Session, { person, canControl, announced, viewers }: Standpoint): Status {
  const { app, facts } = session.target;
  return {
    title: app ? basename(app.path) : `Desktop ${facts.display}`,
    host: session.route.name,
    link: session.state,
    canControl,
    control: controlFor(announced, person),
    private: isPrivate(announced),
    withheld: !shows(session.control.state, person),
    request: session.handoff.request ?? null,
    approval: session.approvals.open ?? null,
    recording: session.recording.isOn ? { hasAgreed: session.recording.hasAgreed(person) } : null,
    viewers,
  };
}

function controlFor(state: ControlState, { id }: Person): Status["control"] {
  if (state.name === "agent") return state;
  if (!("person" in state)) return { name: "paused", by: state.by };
  const who = { holder: state.person.name, isYou: state.person.id === id };
  return state.name === "human" ? { name: "human", ...who } : { name: "paused", by: "absence", ...who };
}
