import { button, part } from "./elements.ts";

export type Tab = "activity" | "files";

/** Chromium's way to let a full-screen page have Alt+Tab, Ctrl+W and Escape. */
type WithKeyboardLock = Navigator & { keyboard?: { lock(): Promise<void> } };

const TABS: Tab[] = ["activity", "files"];
/** On a phone held sideways, the panel would leave no room for the screen. */
const CRAMPED = "(max-width: 960px) and (orientation: landscape)";

export function showPanel(isShown: boolean): void {
  part("panel").hidden = !isShown;
  part("toggle-panel").ariaExpanded = String(isShown);
}

export function showTab(chosen: Tab): void {
  for (const tab of TABS) {
    part(tab).hidden = tab !== chosen;
    part(`show-${tab}`).ariaPressed = String(tab === chosen);
  }
}

export function wireLayout(): void {
  const suitPanel = (): void => showPanel(!document.fullscreenElement && !matchMedia(CRAMPED).matches);
  suitPanel();
  matchMedia(CRAMPED).addEventListener("change", suitPanel);
  document.addEventListener("fullscreenchange", suitPanel);
  button("toggle-panel", () => showPanel(Boolean(part("panel").hidden)));
  for (const tab of TABS) button(`show-${tab}`, () => showTab(tab));
  button("full-screen", toggleFullScreen).hidden = !document.fullscreenEnabled;
}

async function toggleFullScreen(): Promise<void> {
  if (document.fullscreenElement) return document.exitFullscreen();
  await document.documentElement.requestFullscreen();
  await (navigator as WithKeyboardLock).keyboard?.lock();
}
