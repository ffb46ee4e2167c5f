import type { XConnection } from "./connection.ts";

const SET_SELECTION_OWNER = 1;

/**
 * Tells of each copy to a selection, by XFIXES, from when it resolves. The x11 package gives this event the
 * name of the core SelectionNotify, so `x` must be a connection that reads no selections.
 */
export async function watchSelection(
  x: XConnection,
  name: "CLIPBOARD" | "PRIMARY",
  listener: (selection: number) => void,
): Promise<() => void> {
  const [fixes, selection] = await Promise.all([x.extension("fixes"), x.query("InternAtom", false, name)]);
  fixes.SelectSelectionInput(x.root, selection, SET_SELECTION_OWNER);
  await x.sync();
  return x.on("SelectionNotify", (event) => event.selection === selection && listener(selection));
}
