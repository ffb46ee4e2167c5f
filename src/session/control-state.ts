import { RdpError } from "../protocol/errors.ts";

/** Someone at a viewer. The id stays the same when their page reloads. */
export interface Person {
  id: string;
  name: string;
}

export type ControlState =
  | { name: "agent" }
  | { name: "human"; person: Person; private: boolean }
  | { name: "paused"; by: "agent" | "person" }
  /** The person who had control lost their page, and may come back. */
  | { name: "paused"; by: "absence"; person: Person; private: boolean }
  /** The display says that Private is on: another session put it on, or one that is gone. */
  | { name: "paused"; by: "display"; private: true; afterwards: ControlState };

export type ControlEvent =
  | { type: "pause" | "resume"; by: "agent" | "person" }
  | { type: "take_over"; person: Person; private: boolean }
  | { type: "set_private"; person: Person; on: boolean }
  | { type: "hand_back" | "leave"; person: Person }
  | { type: "display"; private: boolean };

export function isPrivate(state: ControlState): boolean {
  return "private" in state && state.private;
}

export function holds(state: ControlState, person: Person): boolean {
  return state.name === "human" && state.person.id === person.id;
}

/** Whether a person may see the screen. */
export function shows(state: ControlState, person: Person): boolean {
  return !isPrivate(state) || ("person" in state && state.person.id === person.id);
}

/** The state after an event: the very same object if nothing changes. An event that is not allowed throws. */
export function advance(state: ControlState, event: ControlEvent): ControlState {
  switch (event.type) {
    case "pause":
      if (state.name === "human") throw agentRefusal(state);
      return state.name === "agent" || (state.by === "agent" && event.by === "person")
        ? { name: "paused", by: event.by }
        : state;
    case "resume":
      if (state.name === "agent") return state;
      if (state.name === "paused" && isPrivate(state)) throw privateRefusal();
      if (state.name === "human" || (event.by === "agent" && state.by !== "agent")) throw agentRefusal(state);
      return { name: "agent" };
    case "take_over":
      if (holds(state, event.person)) return state;
      if (state.name === "human") throw notYours(state);
      return { name: "human", person: event.person, private: event.private || isPrivate(state) };
    case "set_private":
      if (!holds(state, event.person)) throw notYours(state);
      return isPrivate(state) === event.on
        ? state
        : { name: "human", person: event.person, private: event.on };
    case "hand_back":
      if (!holds(state, event.person)) throw notYours(state);
      return { name: "agent" };
    case "leave":
      return holds(state, event.person)
        ? { name: "paused", by: "absence", person: event.person, private: isPrivate(state) }
        : state;
    case "display": {
      if (!event.private) return "afterwards" in state ? state.afterwards : state;
      if (isPrivate(state)) return state;
      const afterwards =
        state.name === "human" ? advance(state, { type: "leave", person: state.person }) : state;
      return { name: "paused", by: "display", private: true, afterwards };
    }
  }
}

/** Why the agent may not act. */
export function agentRefusal(state: Exclude<ControlState, { name: "agent" }>): RdpError {
  if (state.name === "human") return new RdpError("human_control", "A person has control.", WAIT);
  if (state.by === "display") return privateRefusal();
  const [message, hint] = PAUSES[state.by];
  return new RdpError("paused", message, hint, { paused_by: state.by });
}

export function privateRefusal(): RdpError {
  return new RdpError(
    "private",
    "A person has made the screen private.",
    `Only a person can end that, in the viewer (\`rdp-cli watch\`). ${WAIT}`,
  );
}

export function notYours(state: ControlState): RdpError {
  return state.name === "human"
    ? new RdpError("human_control", `${state.person.name} has control.`, "Wait until they hand back.")
    : new RdpError("permission_denied", "You do not have control.", "Take over first.");
}

const WAIT = "`rdp-cli wait --condition control` returns when control is yours again.";

const PAUSES = {
  agent: ["The session is paused.", "`rdp-cli resume` lifts the pause."],
  person: ["A person has paused the session.", `They can resume it in the viewer. ${WAIT}`],
  absence: [
    "The person who had control has left without handing back, so the session is paused.",
    `They can hand back or resume in the viewer. ${WAIT}`,
  ],
} as const;
