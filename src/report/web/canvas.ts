import { element } from "./dom";

export type Context = CanvasRenderingContext2D;

export const FONT = "12px system-ui, sans-serif";

/** A cleared context in CSS pixels, on a canvas with `scale` device pixels for each. */
export function prepareCanvas(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
  scale: number,
): Context {
  const [pixelWidth, pixelHeight] = [Math.round(width * scale), Math.round(height * scale)];
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) {
    canvas.width = pixelWidth;
    canvas.height = pixelHeight;
  }
  canvas.style.width = `${pixelWidth / scale}px`;
  canvas.style.height = `${pixelHeight / scale}px`;
  const context = canvas.getContext("2d");
  if (!context) throw new Error("the browser has no canvas to draw on");
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.clearRect(0, 0, width + 1, height + 1);
  context.font = FONT;
  context.textBaseline = "middle";
  return context;
}

const characterWidths = new Map<string, number>();

function characterWidth(context: Context, character: string): number {
  let width = characterWidths.get(character);
  if (width === undefined) characterWidths.set(character, (width = context.measureText(character).width));
  return width;
}

/** In FONT. Summing remembered widths ignores kerning, and is far cheaper than measuring each label. */
export function textWidth(context: Context, text: string): number {
  let width = 0;
  for (const character of text) width += characterWidth(context, character);
  return width;
}

/** As much of the text as fits, ending in "…" when cut; empty if too few characters would be left. */
export function fitText(context: Context, text: string, room: number): string {
  const roomWhenCut = room - characterWidth(context, "…");
  let [width, kept] = [0, 0];
  for (const character of text) {
    width += characterWidth(context, character);
    if (width > room) return kept < 4 ? "" : `${text.slice(0, kept)}…`;
    if (width <= roomWhenCut) kept += character.length;
  }
  return text;
}

/** Runs `draw` with the origin at the box's corner, and clipped to the box. */
export function within(context: Context, [x, y, width, height]: number[], draw: () => void): void {
  context.save();
  context.translate(x, y);
  context.beginPath();
  context.rect(0, 0, width, height);
  context.clip();
  draw();
  context.restore();
}

export function saveAsPng(canvas: HTMLCanvasElement, fileName: string): void {
  element("a", { href: canvas.toDataURL("image/png"), download: fileName }).click();
}
