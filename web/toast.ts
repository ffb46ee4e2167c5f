import { part } from "./elements.ts";

const SHOWN_MS = 4000;

let timer: number | undefined;

export function toast(text: string, ms = SHOWN_MS): void {
  const shown = part("toast");
  shown.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => shown.replaceChildren(), ms);
}
