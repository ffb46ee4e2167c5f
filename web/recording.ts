import type { Request, Status } from "../src/viewer/wire/messages.ts";
import { say } from "./bar.ts";
import { button, part } from "./elements.ts";

/** Shows that a flow is being recorded, and lets the person join it or leave it. */
export class RecordingNotice {
  #hasAgreed = false;

  constructor(send: (request: Request) => void, afterwards: () => void) {
    button("record-me").addEventListener("click", (event) => {
      // The second half of a double click would undo the first.
      if (event.detail > 1) return;
      send({ type: "record", on: !this.#hasAgreed });
      afterwards();
    });
  }

  show(status: Status | undefined): void {
    part("recording").hidden = !status?.recording;
    if (!status?.recording) return;
    this.#hasAgreed = status.recording.hasAgreed;
    const isKept = this.#hasAgreed && !status.private;
    part("recording").classList.toggle("you", isKept);
    say("recording-title", isKept ? "You are being recorded" : "A flow is being recorded");
    const agreed = isKept
      ? "Your clicks and keys go into a flow that the agent can read. Password fields are left out; use Private for other secrets."
      : "Nothing that you do is kept while Private is on.";
    const asked = "What you do is left out, unless you agree. The agent can read the flow.";
    say("recording-text", status.canControl ? (this.#hasAgreed ? agreed : asked) : "");
    part("record-me").hidden = !status.canControl;
    say("record-me", this.#hasAgreed ? "Stop recording me" : "Record me too");
  }
}
