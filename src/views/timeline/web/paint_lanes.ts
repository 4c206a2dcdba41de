// The kernels and annotations of an opened worker as pixels.
import { mix, parseColor, textColorOn } from "@report/color";
import { counted, duration, integer } from "@report/format";
import type { Raster } from "@report/raster";
import { dimmed, itemColors } from "./colors";
import { itemKind, itemsIn, type Lane, NO_NAME } from "./detail";
import type { Row } from "./layout";
import { type Caption, NARROWEST_CAPTION, wholePixels } from "./paint_bars";
import type { Run } from "./run";
import type { Scene } from "./scene";

export function itemName(run: Run, { items }: Lane, item: number): string {
  const [name, count] = [items.name[item], items.count[item]];
  if (name === NO_NAME) return counted(count, count > 1 ? "folded event" : "unnamed event");
  return count > 1 ? `${integer(count)} × ${run.names[name]}` : run.names[name];
}

export function paintLanes(scene: Scene, raster: Raster, row: Row, lanes: Lane[], captions: Caption[]): void {
  const { viewport, scale, scroll, matches } = scene;
  const { range } = viewport;
  const top = Math.floor((row.top + 1 - scroll) * scale);
  const bottom = Math.floor((row.top + row.height - 1 - scroll) * scale);
  const colorOf = itemColors(scene.run, scene.theme);
  const page = parseColor(scene.theme.page);
  // Of the items that share a pixel, a match gets it, and otherwise the longest.
  const claims = new Float64Array(raster.width).fill(-1);
  const colors = new Int32Array(raster.width);

  for (const lane of lanes) {
    const { start, length, busy, name } = lane.items;
    const [from, to] = itemsIn(lane, range);
    const isWholeMatch = matches ? matches.captures.get(lane.capture) : true; // undefined if it was not searched
    for (let i = from; i < to; i++) {
      if (start[i] + length[i] < range.start) continue;
      const first = viewport.x(start[i]) * scale;
      const last = viewport.x(start[i] + length[i]) * scale;
      const { left, right } = wholePixels(first, last, raster.width);
      const isDimmed = !isWholeMatch && (isWholeMatch === undefined || !matches?.names.has(name[i]));
      // An item wider than a pixel is painted over by later ones, so overlapping items all stay visible.
      const claim = (isDimmed ? 0 : 2) + (right - left > 1 ? 0 : Math.min(1, last - first));
      if (right - left === 1 && claim <= claims[left]) continue;
      let color = colorOf(itemKind(lane, i), name[i]);
      if (busy[i] < length[i]) color = mix(color, page, 0.6 * (1 - busy[i] / length[i]));
      if (isDimmed) color = dimmed(color, page);
      for (let x = left; x < right; x++) {
        if (isDimmed && claims[x] >= 2) continue;
        claims[x] = claim;
        colors[x] = color;
      }
      const room = (right - left) / scale;
      if (room < NARROWEST_CAPTION) continue;
      const [text, suffix] = [itemName(scene.run, lane, i), duration(length[i])];
      const y = (top + bottom) / 2 / scale + 1;
      captions.push({ text, suffix, x: left / scale, y, room, color: textColorOn(color) });
    }
  }
  for (let x = 0; x < raster.width; x++) if (claims[x] >= 0) raster.fill(x, x + 1, top, bottom, colors[x]);
}
