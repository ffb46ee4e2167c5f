import type { ServerMessage, Status } from "../src/viewer/wire/messages.ts";
import { ActivityList } from "./activity.ts";
import { Approval } from "./approval.ts";
import { Bar, hasControl } from "./bar.ts";
import { Connection, type Outage } from "./connection.ts";
import { takeCredentials } from "./credentials.ts";
import { Cursor } from "./cursor.ts";
import { FileClient } from "./files/client.ts";
import { FilePanel } from "./files/panel.ts";
import { Controls } from "./input/controls.ts";
import { wireLayout } from "./layout.ts";
import { RecordingNotice } from "./recording.ts";
import { Screen } from "./screen.ts";
import { toast } from "./toast.ts";
import { wordOutage, wordStatus } from "./wording.ts";

const NOTICE_MS = 20_000;

let wasCutOff = false;

const credentials = takeCredentials();
// First of all, so that the first frame is on its way while the page is set up.
const connection = new Connection(credentials, { message, frame, outage });
const send = connection.send.bind(connection);

const screen = new Screen();
const cursor = new Cursor(screen);
const activity = new ActivityList(screen);
const controls = new Controls(screen, send);
const bar = new Bar(send);
const approval = new Approval(screen, send);
const recording = new RecordingNotice(send, () => controls.offerFocus());
new FilePanel(new FileClient(credentials.secret));
wireLayout();
// Opening another URL of the same server in this tab changes only the fragment.
addEventListener("hashchange", () => location.reload());

function message(received: ServerMessage): void {
  if (received.type === "status") show(received.status);
  else if (received.type === "deeds") activity.show(received.deeds);
  else if (received.type === "cursor") cursor.show(received);
  else if (received.type === "copied") controls.clipboard.copied(received.text);
  else if (received.type === "problem") toast(received.message);
}

function show(status: Status): void {
  const isLive = status.link.name === "connected";
  bar.show(wordStatus(status), status);
  approval.show(status);
  recording.show(status);
  if (status.withheld) screen.blank();
  screen.frame.classList.toggle("outdated", !isLive);
  controls.enable(isLive && hasControl(status));
  // Someone who looks at their keys, or types a password, would not see a short outage.
  if (isLive && wasCutOff)
    toast("The desktop was out of reach. Keys that you pressed meanwhile did not arrive.", NOTICE_MS);
  wasCutOff = status.link.name === "reconnecting" && hasControl(status);
}

function frame(bytes: Uint8Array): void {
  const wasHidden = screen.frame.hidden;
  screen.draw(bytes);
  if (!wasHidden) return;
  controls.offerFocus();
  approval.mark();
}

function outage(cause: Outage): void {
  bar.show(wordOutage(cause));
  approval.show(undefined);
  recording.show(undefined);
  if (cause === "denied" || cause === "closed") screen.blank();
  screen.frame.classList.add("outdated");
  controls.enable(false);
}
