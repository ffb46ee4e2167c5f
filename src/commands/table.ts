import { brokerStatus, brokerStop } from "./broker.ts";
import { clipboardGet, clipboardSet } from "./clipboard.ts";
import { connect } from "./connect.ts";
import { pause, resume } from "./control.ts";
import type { Command } from "./define.ts";
import { key, linuxText, type } from "./keyboard.ts";
import { click, drag, mouseDown, mouseUp, move, scroll } from "./pointer.ts";
import { screenshot } from "./screenshot.ts";
import { disconnect, reconnect, sessions, status } from "./sessions.ts";
import { wait } from "./wait.ts";

/** Every command, in the order of the help and of the reference. */
export const COMMANDS: Command[] = [
  connect,
  status,
  sessions,
  pause,
  resume,
  reconnect,
  disconnect,
  screenshot,
  wait,
  click,
  move,
  mouseDown,
  mouseUp,
  drag,
  scroll,
  key,
  type,
  linuxText,
  clipboardGet,
  clipboardSet,
  brokerStatus,
  brokerStop,
];
