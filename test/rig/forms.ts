import { fileURLToPath } from "node:url";

/** Debian's own, which has the toolkits' bindings. */
export const PYTHON = "/usr/bin/python3";

export const appFile = (name: string) => fileURLToPath(new URL(`../apps/${name}`, import.meta.url));

/** Python's arguments for each toolkit's order form, before the file that it saves to. */
export const FORMS = {
  Qt: [appFile("qt-form.py")],
  "GTK 3": [appFile("gtk-form.py"), "3"],
  "GTK 4": [appFile("gtk-form.py"), "4"],
};
