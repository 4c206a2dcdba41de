// The current view as a picture.
import { prepareCanvas } from "@report/canvas";
import { element } from "@report/dom";
import { shortened } from "@report/format";
import { PICTURE_SCALE, saveWithLegend } from "@report/picture";
import type { Shell } from "@report/shell";
import { drawChart } from "./draw_chart";
import { drawMarks } from "./draw_marks";
import { activityKey, pathKey } from "./legend";
import type { Scene } from "./scene";

export function savePicture(shell: Shell, onScreen: Scene): void {
  const scene = { ...onScreen, scale: PICTURE_SCALE };
  const { run, theme, settings } = scene;
  const [width, height] = [scene.left + scene.viewport.width, scene.top + scene.height];
  const chart = prepareCanvas(element("canvas"), width, height, PICTURE_SCALE);
  drawChart(chart, scene);
  drawMarks(chart, scene, {});

  const stages = run.stages.filter((stage) => !settings.hidden.has(stage.name));
  const stageEntries = stages.map(({ name, color }) => ({ label: shortened(name, 48), color }));
  const key = [...activityKey(run, theme), ...(settings.showsPath ? pathKey(run) : [])];
  saveWithLegend(shell, chart, [stageEntries, key], "rl_timeline_view.png");
}
