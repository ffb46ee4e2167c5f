import type { Changes } from "../async/changes.ts";
import type { Box, Point, Size } from "./geometry.ts";

/** A screen, a pointer, a keyboard and a clipboard, whatever protocol reaches them. */
export interface Desktop {
  readonly capabilities: Capabilities;
  /** Fires, with the error to report, when the desktop is closed or out of reach. */
  readonly closed: AbortSignal;
  readonly pixels: PixelSource;
  readonly cursor: CursorSource;
  readonly privacy: PrivacyMark;
  /** Only where rdp-cli manages the windows itself. */
  readonly windows?: ManagedWindows;

  /** Resolves when the desktop has taken the actions. If it fails, nothing that it pressed stays down. */
  perform(actions: Action[], dispatch: Dispatch): Promise<void>;
  /** Types keysyms in order. Resolves to whether the app acknowledged them all. */
  type(keysyms: number[], dispatch: Dispatch, onSent: (count: number) => void): Promise<boolean>;
  /** Puts text on the clipboard and has the focused app fetch it. */
  paste(text: string, dispatch: Dispatch): Promise<true | "unknown">;
  /** Waits until the focused app has taken all earlier input. Resolves to false if it has no way to say so. */
  acknowledge(signal: AbortSignal): Promise<boolean>;
  isHeld(button: Button): boolean;
  /** Lets go of every key and button that rdp-cli holds. */
  release(): Promise<void>;

  /** Undefined if the clipboard holds no text. */
  readClipboard(signal: AbortSignal): Promise<string | undefined>;
  writeClipboard(text: string, signal: AbortSignal): Promise<void>;
  /** Tells of each change of the clipboard from when it resolves, to the way to stop. */
  followCopies(listener: () => void): Promise<() => void>;

  close(): Promise<void>;
}

export interface Capabilities {
  /** Whether `sync` is sure to give pixels no older than the call. */
  exactSync: boolean;
  /** Whether apps can confirm that they have taken input. */
  acknowledge: boolean;
  clipboard: boolean;
}

export interface PixelSource {
  /** There is one watcher, and it starts from a black screen. It hears the size at once. */
  watch(watcher: PixelWatcher): void;
  /** Resolves when the watcher has been given everything that was drawn before the call. */
  sync(): Promise<void>;
}

export interface PixelWatcher {
  /** The screen has this size from now on, and is black until painted. */
  resized(size: Size): void;
  /** Something was drawn since the last `sync`, though perhaps the same pixels again. */
  damaged(): void;
  painted(patches: Patch[]): void;
}

export interface Patch {
  box: Box;
  /** Three bytes a pixel, row after row. */
  rgb: Buffer;
}

export interface CursorSource {
  /** Gives the cursor soon, and again after each change, until the returned function is called. */
  follow(listener: (cursor: Cursor) => void): () => void;
}

export interface Cursor {
  at: Point;
  /** The same object for as long as the picture stays the same. */
  shape: CursorShape;
}

export interface CursorShape extends Size {
  /** The pixel of the picture that points. */
  hot: Point;
  rgba: Buffer;
}

/** The desktop's own record that Private is on. It outlives a broker, and every session there sees it. */
export interface PrivacyMark {
  readonly isSet: boolean;
  readonly changes: Changes;
  /** Lifting the mark also empties the clipboard of whatever was copied under it. */
  write(on: boolean): Promise<void>;
}

export type Button = "left" | "middle" | "right";
export type Wheel = "up" | "down" | "left" | "right";

export type Action =
  | { type: "move"; to: Point }
  | { type: "button"; button: Button; down: boolean }
  | { type: "wheel"; direction: Wheel }
  | { type: "key"; keysym: number; down: boolean }
  | { type: "pause"; ms: number };

/** How one input command's progress gets back to the gate, which must say truly whether anything was sent. */
export interface Dispatch {
  readonly signal: AbortSignal;
  /** Called just before each write of input. It throws if that input must not go. */
  sending(): void;
  /** Called when the desktop has confirmed a write. */
  arrived(): void;
}

export interface AppWindow {
  readonly id: number;
  readonly kind: "main" | "dialog" | "splash";
  readonly box: Box;
  /** The window that this one is a dialog of. */
  readonly parent?: number;
}

export interface ManagedWindows {
  /** The windows on the screen, bottom first. */
  list(): AppWindow[];
  readonly changes: Changes;
  /** Does what a window's close button does. False if the window takes no such request. */
  askToClose(id: number): Promise<boolean>;
}
