import { appsList, appsRestart, appsStart, appsStop } from "./apps.ts";
import { auditExport, auditPrune, auditVerify } from "./audit.ts";
import { brokerStatus, brokerStop } from "./broker.ts";
import { clipboardGet, clipboardSet } from "./clipboard.ts";
import { connect } from "./connect.ts";
import { pause, resume } from "./control.ts";
import { check, menu, select, setValue } from "./controls.ts";
import type { Command } from "./define.ts";
import { doctor } from "./doctor/doctor.ts";
import { events } from "./events.ts";
import { exec } from "./exec.ts";
import { filesList, filesMkdir, filesMove, filesRemove, filesStat } from "./files.ts";
import { find } from "./find.ts";
import { flowList, flowValidate } from "./flows/packs.ts";
import { recordDiscard, recordList, recordStart, recordStop } from "./flows/record/commands.ts";
import { flowCancel, flowDecide, flowExport, flowRuns, flowStatus } from "./flows/records.ts";
import { flowResume, flowRun } from "./flows/start.ts";
import { handoff } from "./handoff.ts";
import { key, linuxText, type } from "./keyboard.ts";
import { mousePosition } from "./mouse-position.ts";
import { click, drag, mouseDown, mouseUp, move, scroll } from "./pointer.ts";
import { profileList, profileRemove, profileSave } from "./profiles.ts";
import { read } from "./read.ts";
import { screenshot } from "./screenshot.ts";
import { disconnect, reconnect, sessions, status } from "./sessions.ts";
import { snapshot } from "./snapshot.ts";
import { batch } from "./steps/batch.ts";
import { linuxEnd, linuxTargets } from "./targets.ts";

import { filesCancel, filesDownload, filesResume, filesStatus, filesUpload } from "./transfers.ts";

import { viewerRevoke, watch } from "./viewer.ts";

import { wait } from "./wait.ts";
import { windowsClose, windowsFocus, windowsList, windowsMove } from "./windows.ts";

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
  snapshot,
  find,
  read,
  wait,
  events,
  click,
  move,
  mouseDown,
  mouseUp,
  mousePosition,
  drag,
  scroll,
  key,
  type,
  linuxText,
  setValue,
  select,
  check,
  menu,
  batch,
  windowsList,
  windowsFocus,
  windowsMove,
  windowsClose,
  appsList,
  appsStart,
  appsStop,
  appsRestart,
  exec,
  linuxTargets,
  linuxEnd,
  clipboardGet,
  clipboardSet,
  filesList,
  filesStat,
  filesMkdir,
  filesMove,
  filesRemove,
  filesUpload,
  filesDownload,
  filesStatus,
  filesCancel,
  filesResume,
  watch,
  handoff,
  viewerRevoke,
  flowRun,
  flowStatus,
  flowResume,
  flowCancel,
  flowDecide,
  flowExport,
  flowRuns,
  flowValidate,
  flowList,
  recordStart,
  recordStop,
  recordDiscard,
  recordList,
  auditVerify,
  auditExport,
  auditPrune,
  doctor,
  profileSave,
  profileList,
  profileRemove,
  brokerStatus,
  brokerStop,
];
