export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

export function wholeOf({ width, height }: Size): Box {
  return { x: 0, y: 0, width, height };
}

export function area({ width, height }: Size): number {
  return width * height;
}

export function sameSize(a: Size, b: Size): boolean {
  return a.width === b.width && a.height === b.height;
}

export function contains(outer: Box, inner: Box): boolean {
  return (
    inner.x >= outer.x &&
    inner.y >= outer.y &&
    inner.x + inner.width <= outer.x + outer.width &&
    inner.y + inner.height <= outer.y + outer.height
  );
}

export function intersection(a: Box, b: Box): Box | undefined {
  const x = Math.max(a.x, b.x);
  const y = Math.max(a.y, b.y);
  const width = Math.min(a.x + a.width, b.x + b.width) - x;
  const height = Math.min(a.y + a.height, b.y + b.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}

export function sharedArea(a: Box, b: Box): number {
  const shared = intersection(a, b);
  return shared ? area(shared) : 0;
}

/** The smallest box around both. */
export function union(a: Box, b: Box): Box {
  const x = Math.min(a.x, b.x);
  const y = Math.min(a.y, b.y);
  const width = Math.max(a.x + a.width, b.x + b.width) - x;
  const height = Math.max(a.y + a.height, b.y + b.height) - y;
  return { x, y, width, height };
}

/** `size`, cut down to fit if need be, in the middle of `screen`. */
export function centred(size: Size, screen: Size): Box {
  const width = Math.min(size.width, screen.width);
  const height = Math.min(size.height, screen.height);
  return { x: (screen.width - width) >> 1, y: (screen.height - height) >> 1, width, height };
}

export function covers(box: Box, point: Point): boolean {
  return contains(box, { ...point, width: 1, height: 1 });
}

export function grown({ x, y, width, height }: Box, sideways: number, upAndDown = sideways): Box {
  return { x: x - sideways, y: y - upAndDown, width: width + 2 * sideways, height: height + 2 * upAndDown };
}

export function centreOf({ x, y, width, height }: Box): Point {
  return { x: x + (width >> 1), y: y + (height >> 1) };
}
