import { join } from "node:path";
import sharp from "sharp";
import { startBrowser } from "../../test/rig/browser.ts";
import { mixedText } from "../../test/rig/sample-text.ts";

export type Content = "text" | "a busy web page" | "a photo";
export interface Size {
  width: number;
  height: number;
}

/** From Debian's mate-backgrounds. */
const PHOTOS = ["Dune", "RainDrops", "TwoWings", "Wood"].map(
  (name) => `/usr/share/backgrounds/mate/nature/${name}.jpg`,
);

/** A shop's page: cards with a thumbnail, a gradient, a shadow, text, links and controls. */
export async function busyPage(cards: number, turn = 0): Promise<string> {
  const thumbnails = await Promise.all(
    PHOTOS.map(async (path) => (await sharp(path).resize(600, 400).jpeg().toBuffer()).toString("base64")),
  );
  const looks = thumbnails.map((data, index) => `.p${index}{background:url(data:image/jpeg;base64,${data})}`);
  const card = (n: number) => `<section>
    <div class="p${(n + turn) % 4}" style="height:56px;background-position:${n * 37}px ${n * 53 + turn * 91}px"></div>
    <a href="#${n}">Item ${n}</a> <p>${(n + turn + 7) ** 3} sold since spring. Ships in ${(n % 9) + 1} days.</p>
    <label><input type="checkbox">Gift ${n}</label> <button>Buy ${n}</button></section>`;
  return `<!doctype html><meta charset="utf-8"><title>Shop</title><style>${looks.join("")}
    body{display:flex;flex-wrap:wrap;gap:12px;font:13px "Liberation Sans";background:hsl(${turn * 70} 30% 94%)}
    section{width:180px;padding:6px;border-radius:8px;box-shadow:0 2px 6px #0004;background:linear-gradient(#fff,#eef)}
    </style>${Array.from({ length: cards }, (_, n) => card(n + 1)).join("")}`;
}

/** Four PNG files that have hardly a row in common. */
export async function makePictures(folder: string, content: Content, size: Size): Promise<string[]> {
  const paths = PHOTOS.map((_, turn) => join(folder, `${content}-${size.width}-${turn}.png`));
  if (content === "a photo") {
    for (const [turn, path] of paths.entries()) await sharp(PHOTOS[turn]).resize(size).toFile(path);
    return paths;
  }
  const browser = await startBrowser();
  const page = await browser.newPage({ viewport: size });
  const words = mixedText(50_000).replaceAll(/[<&]/g, " ");
  for (const [turn, path] of paths.entries()) {
    const text = `<body style="font:15px 'DejaVu Sans'">${words.slice(turn * 7001).slice(0, 15_000)}`;
    await page.setContent(content === "text" ? text : await busyPage(300, turn));
    await page.screenshot({ path });
  }
  await browser.stop();
  return paths;
}
