// What runs through both the curves and the rows. The origin is the plot's top left corner.
import type { Context } from "@report/canvas";
import { clamp } from "@report/collections";
import type { Range } from "@report/viewport";
import { chosenMoment, type Scene } from "./scene";

/** Left and width, cut to just beyond the plot, and never less than a pixel. */
export function extentOf({ viewport }: Scene, { start, end }: Range): [number, number] {
  const [left, right] = [start, end].map((time) =>
    Math.floor(clamp(viewport.x(time), -4, viewport.width + 4)),
  );
  return [left, Math.max(1, right - left)];
}

export function drawStageBands(context: Context, scene: Scene, height: number): void {
  context.globalAlpha = scene.theme.isDark ? 0.1 : 0.07;
  for (const span of scene.capture.spans) {
    const [left, width] = extentOf(scene, span);
    context.fillStyle = scene.capture.stages[span.stage].color;
    context.fillRect(left, 0, width, height);
  }
  context.globalAlpha = 1;
}

/** Faint and drawn first, so that it cannot cover the spike that it points at. */
export function drawMoment(context: Context, scene: Scene, height: number): void {
  const time = chosenMoment(scene);
  const [x] = extentOf(scene, { start: time, end: time });
  context.fillStyle = scene.theme.text;
  context.globalAlpha = 0.45;
  for (let y = 0; y < height; y += 7) context.fillRect(x, y, 1, 3);
  context.globalAlpha = 1;
}

export function drawTimeFilter(context: Context, scene: Scene, height: number): void {
  if (!scene.settings.allocatedIn) return;
  const [left, width] = extentOf(scene, scene.settings.allocatedIn);
  context.fillStyle = scene.theme.muted; // and no edges, which would look like spikes
  context.globalAlpha = 0.22;
  context.fillRect(left, 0, width, height);
  context.globalAlpha = 1;
}
