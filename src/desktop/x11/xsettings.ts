import type { XConnection } from "./connection.ts";
import { sendMessage, writeBytes } from "./properties.ts";
import { CURRENT_TIME, EVENT_MASK } from "./wire.ts";

/** A screen that comes to rest at once, with a caret that every screenshot shows. */
const SETTINGS = { "Gtk/EnableAnimations": 0, "Net/CursorBlink": 0, "Net/CursorBlinkTime": 0 };

/** Sets toolkit options for this display alone, without touching the account's files. */
export function publishSettings(x: XConnection, owner: number): void {
  const entries = Object.entries(SETTINGS).map(([name, value]) => {
    // Type (0, an integer), a pad byte, the name's length, the padded name, a serial and the value.
    const entry = Buffer.alloc(12 + Math.ceil(name.length / 4) * 4);
    entry.writeUInt16LE(name.length, 2);
    entry.write(name, 4);
    entry.writeInt32LE(value, entry.length - 4);
    return entry;
  });
  // Byte order (0, little-endian), a serial and the count.
  const header = Buffer.alloc(12);
  header.writeUInt32LE(entries.length, 8);

  const { _XSETTINGS_S0, _XSETTINGS_SETTINGS: type } = x.atoms;
  writeBytes(x, owner, type, { type, format: 8, data: Buffer.concat([header, ...entries]) });
  x.send("SetSelectionOwner", owner, _XSETTINGS_S0, CURRENT_TIME);
  sendMessage(x, x.root, "MANAGER", [CURRENT_TIME, _XSETTINGS_S0, owner], {
    to: x.root,
    mask: EVENT_MASK.structureNotify,
  });
}
