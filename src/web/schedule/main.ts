import { startPage } from "../common/shell";
import { readJson } from "../common/blocks";
import { duration } from "../common/format";
import { sortableTable } from "../common/table";

interface Run {
  name: string;
  typical: number;
  iterations: { time: number }[];
}

startPage(async (shell) => {
  const { runs } = await readJson<{ runs: Run[] }>("schedule");
  const time = (run: Run) => duration(run.iterations[run.typical].time);
  shell.main.append(sortableTable<Run>([{ title: "Run", value: (run) => run.name }, { title: "Time", value: time }], runs));
});
