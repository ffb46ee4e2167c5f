import { sameSize } from "../desktop/geometry.ts";
import { BAND_ROWS, type Frame } from "../screen/frame.ts";
import { encodeTile, frameHeader } from "./wire/frames.ts";

/** The message that turns what a page shows into `frame`, or undefined if it shows that already. */
export function encodeUpdate(shown: Frame | undefined, frame: Frame): Buffer | undefined {
  const before = shown && sameSize(shown, frame) ? shown.bands : [];
  const tiles = frame.bands.flatMap((band, index) =>
    band === before[index] ? [] : (tileOf(frame, index, before[index]) ?? []),
  );
  return tiles.length > 0 ? Buffer.concat([frameHeader(frame), ...tiles]) : undefined;
}

/** The smallest box around what differs in one band. */
function tileOf(frame: Frame, index: number, before: Buffer | undefined): Uint8Array | undefined {
  const band = frame.bands[index] as Buffer;
  const rowBytes = frame.width * 3;
  const rows = band.length / rowBytes;
  if (!before)
    return encodeTile({ x: 0, y: index * BAND_ROWS, width: frame.width, height: rows }, band, rowBytes);

  const now = new DataView(band.buffer, band.byteOffset);
  const then = new DataView(before.buffer, before.byteOffset);
  let [top, bottom, left, right] = [rows, 0, rowBytes, 0];
  for (let row = 0, start = 0; row < rows; row++, start += rowBytes) {
    if (band.compare(before, start, start + rowBytes, start, start + rowBytes) === 0) continue;
    top = Math.min(top, row);
    bottom = row + 1;
    let from = 0;
    while (from + 4 <= left && now.getInt32(start + from) === then.getInt32(start + from)) from += 4;
    while (from < left && band[start + from] === before[start + from]) from++;
    left = from;
    let to = rowBytes;
    while (to - 4 >= right && now.getInt32(start + to - 4) === then.getInt32(start + to - 4)) to -= 4;
    while (to > right && band[start + to - 1] === before[start + to - 1]) to--;
    right = to;
  }
  if (bottom === 0) return undefined;
  const x = Math.floor(left / 3);
  const box = { x, y: index * BAND_ROWS + top, width: Math.ceil(right / 3) - x, height: bottom - top };
  return encodeTile(box, band.subarray(top * rowBytes + x * 3), rowBytes);
}
