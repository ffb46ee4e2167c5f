import type { Scene } from "./scene.ts";
import type { WebPage } from "./web-page.ts";

export type PageScene = Scene<WebPage, string>;

export const script = (text: string) => (page: WebPage) => page.run(`{ ${text} }`);
export const hover = (selector: string) => (page: WebPage) => page.hover(selector);
export const label = (selector: string, text: string) => script(`$("${selector}").textContent = "${text}"`);
export const focus = (selector: string) => script(`$("${selector}").focus()`);

export type Case = Omit<PageScene, "verdict">;
