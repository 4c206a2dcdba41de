import { startPage } from "../common/shell";
import { counted } from "../common/format";
import { sortableTable } from "../common/table";
import { type Layer, readRun } from "./run";

startPage(async (shell) => {
  const run = await readRun();
  shell.subtitle.textContent = counted(run.experts, "expert");
  const columns = [
    { title: "Role", value: (layer: Layer) => layer.band.role },
    { title: "Layer", value: (layer: Layer) => layer.index },
    { title: "Loads", value: (layer: Layer) => layer.loads.join(" ") },
  ];
  shell.main.append(sortableTable(columns, run.bands.flatMap((band) => band.layers)));
});
