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
import { markedWords } from "./toolbar";

const MOST_HIDDEN_NAMED = 12;

/** The reader's choices that a viewer of the picture could not tell from it. */
function choiceNotes({ run, settings }: Scene): string[] {
  const hidden = run.stages
    .filter(({ name }) => settings.hidden.has(name))
    .map(({ name }) => shortened(name, 48));
  const rest = hidden.length > MOST_HIDDEN_NAMED ? ` and ${hidden.length - MOST_HIDDEN_NAMED} more` : "";
  return [
    ...(settings.marked ? [`${markedWords(settings.marked)}.`] : []),
    ...(hidden.length > 0 ? [`Hidden stages: ${hidden.slice(0, MOST_HIDDEN_NAMED).join(", ")}${rest}.`] : []),
  ];
}

export function savePicture(shell: Shell, onScreen: Scene, searchNotes: string[]): void {
  const scene = { ...onScreen, scale: PICTURE_SCALE };
  const { run, theme, settings } = scene;
  const [width, height] = [scene.left + scene.viewport.width, scene.top + scene.height];
  const chart = prepareCanvas(element("canvas"), width, height, PICTURE_SCALE);
  drawChart(chart, scene);
  drawMarks(chart, scene, {});

  const stages = run.stages.filter((stage) => !settings.hidden.has(stage.name));
  const stageEntries = stages.map(({ name, color }) => ({ label: shortened(name, 48), color }));
  const key = [...activityKey(run, theme), ...(settings.showsPath ? pathKey(run) : [])];
  saveWithLegend(shell, chart, [stageEntries, key], "rl_timeline_view.png", [
    ...searchNotes,
    ...choiceNotes(scene),
  ]);
}
