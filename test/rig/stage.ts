import type { Pixels } from "./pixels.ts";

/** A running desktop, whatever reaches it. */
export interface Stage {
  /** For `connect`. */
  flags: string[];
  /** For --password-stdin, which is among the flags then. */
  password?: string;
  /** Leads an app to this desktop. */
  env: NodeJS.ProcessEnv;
  /** The screen, by some other way than rdp-cli. */
  pixels(): Promise<Pixels>;
  stop(): Promise<void>;
}
