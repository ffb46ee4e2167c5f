// The X11 requests, replies and events that rdp-cli uses, with the argument order and field names of the
// x11 package.

export const NONE = 0;
export const CURRENT_TIME = 0;
/** As a focus: whichever window the pointer is in. */
export const POINTER_ROOT = 1;
/** A map state. */
export const VIEWABLE = 2;
/** The states of a PropertyNotify. */
export const NEW_VALUE = 0;
export const DELETED = 1;
/** An atom that every server has under this number. */
export const CARDINAL = 6;
/** A stack mode. */
export const ABOVE = 0;

export const EVENT_MASK = {
  buttonPress: 0x4,
  structureNotify: 0x2_0000,
  substructureNotify: 0x8_0000,
  substructureRedirect: 0x10_0000,
  propertyChange: 0x40_0000,
} as const;

export const ATOMS = [
  "ATOM",
  "AT_SPI_BUS",
  "CARDINAL",
  "CLIPBOARD",
  "COMPOUND_TEXT",
  "Editres",
  "INCR",
  "INTEGER",
  "MANAGER",
  "MULTIPLE",
  "PRIMARY",
  "STRING",
  "TARGETS",
  "TEXT",
  "TIMESTAMP",
  "UTF8_STRING",
  "WINDOW",
  "WM_CLASS",
  "WM_DELETE_WINDOW",
  "WM_HINTS",
  "WM_NAME",
  "WM_NORMAL_HINTS",
  "WM_PROTOCOLS",
  "WM_S0",
  "WM_STATE",
  "WM_TAKE_FOCUS",
  "WM_TRANSIENT_FOR",
  "_FREERDP_CLIPRDR",
  "_FREERDP_CLIPRDR_FORMATS",
  "_FREERDP_CLIPRDR_RAW",
  "_FREERDP_RAW",
  "_NET_ACTIVE_WINDOW",
  "_NET_CLIENT_LIST",
  "_NET_CLIENT_LIST_STACKING",
  "_NET_CLOSE_WINDOW",
  "_NET_MOVERESIZE_WINDOW",
  "_NET_SUPPORTED",
  "_NET_SUPPORTING_WM_CHECK",
  "_NET_WM_NAME",
  "_NET_WM_PID",
  "_NET_WM_PING",
  "_NET_WM_STATE",
  "_NET_WM_STATE_FULLSCREEN",
  "_NET_WM_STATE_MAXIMIZED_HORZ",
  "_NET_WM_STATE_MAXIMIZED_VERT",
  "_NET_WM_STATE_MODAL",
  "_NET_WM_WINDOW_TYPE",
  "_NET_WM_WINDOW_TYPE_DIALOG",
  "_NET_WM_WINDOW_TYPE_DND",
  "_NET_WM_WINDOW_TYPE_NORMAL",
  "_NET_WM_WINDOW_TYPE_SPLASH",
  "_NET_WM_WINDOW_TYPE_NOTIFICATION",
  "_NET_WM_WINDOW_TYPE_TOOLTIP",
  "_NET_WM_WINDOW_TYPE_UTILITY",
  "_RDPCLI_BARRIER",
  "_RDPCLI_TRANSFER",
  "_XSETTINGS_S0",
  "_XSETTINGS_SETTINGS",
  "image/jpeg",
  "image/png",
  "text/plain;charset=utf-8",
  "x-kde-passwordManagerHint",
] as const;

export type AtomName = (typeof ATOMS)[number];

export interface Property {
  type: number;
  format: number;
  bytesAfter: number;
  data: Buffer;
}

export type Value = Omit<Property, "bytesAfter">;

export interface WindowChanges {
  x?: number;
  y?: number;
  width?: number;
  height?: number;
  borderWidth?: number;
  stackMode?: number;
}

type Rectangle = [x: number, y: number, width: number, height: number];

/** Requests without a reply. */
export interface Commands {
  AllowEvents: [mode: number, time: number];
  ChangeKeyboardControl: [values: { autoRepeatMode: number }];
  ChangeKeyboardMapping: [firstKeycode: number, keysymsPerKeycode: number, keysyms: number[]];
  ChangeProperty: [
    mode: number,
    window: number,
    name: number,
    type: number,
    format: number,
    data: Buffer | number[],
  ];
  ChangeWindowAttributes: [window: number, values: { eventMask: number }];
  ConfigureWindow: [window: number, changes: WindowChanges];
  ConvertSelection: [requestor: number, selection: number, target: number, property: number, time: number];
  CopyArea: [from: number, to: number, gc: number, fromX: number, fromY: number, ...target: Rectangle];
  CopyPlane: [
    from: number,
    to: number,
    gc: number,
    fromX: number,
    fromY: number,
    ...rest: [...Rectangle, plane: number],
  ];
  CreateGC: [
    id: number,
    drawable: number,
    values: {
      function: number;
      subwindowMode: number;
      graphicsExposures: 0;
      foreground: number;
      background: 0;
    },
  ];
  CreatePixmap: [id: number, drawable: number, depth: number, width: number, height: number];
  CreateWindow: [
    id: number,
    parent: number,
    ...box: Rectangle,
    border: 0,
    depth: 0,
    kind: number,
    visual: 0,
    values: { eventMask: number; overrideRedirect: 1 },
  ];
  DeleteProperty: [window: number, name: number];
  DestroyWindow: [window: number];
  FreePixmap: [pixmap: number];
  GrabButton: [
    window: number,
    ownerEvents: 0,
    mask: number,
    pointerMode: number,
    keyboardMode: number,
    confineTo: 0,
    cursor: 0,
    button: number,
    modifiers: number,
  ];
  KillClient: [resource: number];
  MapWindow: [window: number];
  SendEvent: [destination: number, propagate: 0, mask: number, event: SentEvent];
  SetInputFocus: [window: number, revertTo: number];
  SetSelectionOwner: [owner: number, selection: number, time: number];
  UngrabButton: [window: number, button: number, modifiers: number];
}

/** Requests with a reply. */
export interface Queries {
  GetAtomName(atom: number): string;
  GetGeometry(drawable: number): {
    xPos: number;
    yPos: number;
    width: number;
    height: number;
    borderWidth: number;
  };
  GetImage(format: number, drawable: number, ...box: [...Rectangle, planes: number]): { data: Buffer };
  GetInputFocus(): { focus: number };
  GetKeyboardControl(): { globalAutoRepeat: number };
  GetKeyboardMapping(firstKeycode: number, count: number): number[][];
  GetModifierMapping(): number[][];
  GetPointerMapping(): number[];
  GetProperty(remove: 0 | 1, window: number, name: number, type: 0, offset: 0, words: number): Property;
  GetSelectionOwner(selection: number): number;
  GetWindowAttributes(window: number): { mapState: number; overrideRedirect: number; allEventMasks: number };
  InternAtom(onlyIfExists: false, name: string): number;
  QueryExtension(name: string): { present: number };
  QueryKeymap(): Buffer;
  QueryPointer(window: number): { child: number; rootX: number; rootY: number };
  QueryTree(window: number): { parent: number; children: number[] };
  TranslateCoordinates(from: number, to: number, x: number, y: number): { destX: number; destY: number };
}

export interface Extensions {
  damage: {
    Create(id: number, drawable: number, level: number): void;
    Subtract(id: number, repair: 0, parts: 0): void;
  };
  fixes: {
    GetCursorImage(done: Callback<Placement & { xhot: number; yhot: number; cursorImage: Buffer }>): void;
    SelectCursorInput(window: number, mask: number): void;
    SelectSelectionInput(window: number, selection: number, mask: number): void;
  };
  randr: {
    GetOutputInfo(output: number, time: 0, done: Callback<{ name: string }>): void;
    GetScreenResourcesCurrent(
      window: number,
      done: Callback<{ outputs: number[]; crtcs: number[]; config_timestamp: number }>,
    ): void;
    SetCrtcConfig(
      crtc: number,
      time: 0,
      configTime: number,
      x: 0,
      y: 0,
      mode: 0,
      rotation: 1,
      outputs: [],
      done: Callback<unknown>,
    ): void;
    SetScreenSize(window: number, width: number, height: number, widthMm: number, heightMm: number): void;
  };
  res: {
    QueryClientIds(specs: { client: number; mask: number }[], done: Callback<{ value: number[] }[]>): void;
  };
  xinput: {
    XISelectEvents(window: number, events: { deviceId: number; mask: "RawMotion"[] }): void;
  };
  xtest: {
    FakeInput(type: number, detail: number, delayMs: number, root: number, x: number, y: number): void;
  };
  xkb: {
    GetState(
      device: number,
      done: Callback<{ lockedMods: number; latchedMods: number; lockedGroup: number }>,
    ): void;
    LatchLockState(
      device: number,
      affectLocks: number,
      locks: number,
      lockGroup: true,
      group: number,
      affectLatches: number,
      latches: number,
      latchGroup: false,
      groupLatch: 0,
    ): void;
  };
}

export type Callback<T> = (error: Error | null | undefined, reply: T) => boolean;

interface Placement {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Events {
  ButtonPress: { wid: number };
  ClientMessage: { wid: number; format: number; message_type: number; data: number[] };
  /** `wid` is the window that listens, and `wid1` the one that changed. */
  ConfigureNotify: Placement & { wid: number; wid1: number };
  ConfigureRequest: Placement & { wid: number; mask: number; stackMode: number };
  CreateNotify: { wid: number };
  CursorNotify: { cursorSerial: number };
  DamageNotify: { area: { x: number; y: number; w: number; h: number } };
  DestroyNotify: { wid: number };
  MapNotify: { wid: number; overrideRedirect: boolean };
  MappingNotify: { request: number };
  MapRequest: { wid: number; overrideRedirect?: undefined };
  PropertyNotify: { wid: number; atom: number; time: number; state: number };
  ReparentNotify: { wid: number; overrideRedirect: boolean };
  SelectionNotify: { requestor: number; selection: number; target: number; property: number; time: number };
  SelectionRequest: Events["SelectionNotify"] & { owner: number };
  UnmapNotify: { wid: number };
  XIRawMotion: { deviceId: number };
}

export type SentEvent = { [Name in keyof Events]: { name: Name } & Events[Name] }[keyof Events];
