import { type ErrorCode, RdpError } from "../protocol/errors.ts";

const FAILURES = {
  missing: [
    "not_found",
    "does not exist",
    "Check the path. A local one starts from your working folder; `rdp-cli files list` shows the file root.",
  ],
  taken: ["already_exists", "already exists", "Choose another name, or pass --overwrite."],
  denied: ["permission_denied", "is closed to this account", "Check its permissions and its folder's."],
  readOnly: ["permission_denied", "is on a read-only file system", "Choose another folder."],
  full: ["no_space", "cannot be written: the disk or the quota is full", "Free some space, and try again."],
  tooLong: ["limit_exceeded", "is too long a name for its file system", "Choose a shorter name."],
  unfit: ["usage", "is not a name that Windows can hold", "Choose another name."],
  notEmpty: ["usage", "is a folder that is not empty", "Pass --recursive to remove all that is in it."],
  special: ["unsupported", "is a FIFO, a socket or a device", "Only files and folders can be transferred."],
  refused: [
    "permission_denied",
    "was refused by its file system",
    "Check that it is writable and not in use, and that a move stays on one file system.",
  ],
} satisfies Record<string, [ErrorCode, string, string]>;

export type FileFailure = keyof typeof FAILURES;

export function fileError(failure: FileFailure, path: string, machine: string, cause?: string): RdpError {
  const [code, problem, hint] = FAILURES[failure];
  return new RdpError(code, `${path} on ${machine} ${problem}${cause ? ` (${cause})` : ""}.`, hint, { path });
}
