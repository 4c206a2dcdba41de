// Paths and flags beside Hydra's keys.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { build, folderWith, root, torchTrace } from "./harness.mjs";

const trace = (rank) => torchTrace(rank, 10);
const runIn = (cwd, ...args) => spawnSync(path.join(build, "rlinsight"), args, { cwd, encoding: "utf8" });
const summaryIn = (cwd, out) => JSON.parse(fs.readFileSync(path.join(cwd, out, "summary.json"), "utf8"));
const ranksIn = (cwd, out) =>
  summaryIn(cwd, out)
    .timeline.spans.map((span) => span.rank)
    .sort();

test("paths and -o are taken literally, whatever they hold", () => {
  const names = [
    "lr=0.1",
    "sweep/bs=8,tp=2",
    "[a,b]",
    'bob\'s "run"',
    "${oc.env:HOME}",
    " two words ",
    "null",
    "a\\",
    "b\\'c\\${d}",
    "~",
    "~x",
    "+x=1",
    "timeline",
    "-o",
  ];
  const cwd = folderWith(
    Object.fromEntries(names.map((name, rank) => [`${name}/prof_rank-${rank}.json`, trace(rank)])),
  );
  const out = "[out], ${x} 'y'\\";
  const run = runIn(cwd, names[0], "-o", out, "pipeline.jobs=1", ...names.slice(1, -1), "--", "-o");
  assert.equal(run.status, 0, run.stderr);
  assert.deepEqual(ranksIn(cwd, out), [...names.keys()].sort());

  fs.writeFileSync(path.join(cwd, "saved.yaml"), runIn(cwd, "--cfg", "-o", "again", "--", ...names).stdout);
  assert.equal(runIn(cwd, "config_path=saved.yaml").status, 0);
  assert.deepEqual(summaryIn(cwd, "again"), summaryIn(cwd, out));
});

test("every spelling gives the configuration of the keys", () => {
  const cwd = folderWith({
    "run.yaml": "input:\n  path: other\noutput:\n  path: elsewhere\n",
    "preset=log/a": "",
  });
  const expected = runIn(cwd, "--cfg", "input.path=run", "output.path=out", "preset=log").stdout;
  assert.match(expected, /^input:\n {2}path: \[run\]\n.*^output:\n {2}path: out\n/ms);
  for (const line of [
    "run -o out --cfg",
    "--cfg job -o out run",
    "--output out run --cfg=job",
    "run --output=out --cfg",
    "run -o=out --cfg",
    "--cfg run -o out config_path=run.yaml",
    "--cfg -- input.path=run output.path=out",
  ]) {
    const run = runIn(cwd, ...line.split(" "), "preset=log");
    assert.deepEqual([run.stdout, run.stderr], [expected, ""], line);
  }
  const twice = runIn(cwd, "--cfg", "run", "output.path=first", "-o", "out", "preset=log");
  assert.equal(twice.stdout, expected);
  assert.match(twice.stderr, /folder is given more than once, and only the last counts/);
});

test("a slip is refused with what to write, and nothing is written", () => {
  const files = {
    "a1/prof_rank-0.json": trace(0),
    "a2/prof_rank-1.json": trace(1),
    "run.yaml": "input:\n  rank_list: 0\n",
    "-x": "",
  };
  const cwd = folderWith(files);
  for (const [args, code, message] of [
    [["a1", "input.rank_lst=0"], 2, /Did you mean input\.rank_list\?/],
    [["a1", "~input.rank_lst"], 2, /Did you mean input\.rank_list\?/],
    [["lr=0.1"], 2, /unknown key 'lr'/],
    [["timeline", "a1"], 2, /write preset=timeline/],
    [["help"], 2, /--help\?/],
    [["input.path", "=", "a1"], 2, /input\.path=VALUE, with no blank/],
    [["input.path=a1", "a2"], 2, /both input\.path and the path 'a2'/],
    [["input.path=[a1,", "a2]"], 2, /lacks a closing bracket/],
    [["a1", "baseline.path=a1", "a2"], 2, /'a2' could belong to the input or to the baseline/],
    [["a1", "run.yaml"], 2, /config_path=run\.yaml/],
    [["a1", ""], 2, /argument is empty/],
    [["a1", "-o"], 2, /-o needs the folder/],
    [["a1", "-o", "preset=timeline"], 2, /-o needs the folder/],
    [["a1", "--output="], 2, /-o needs the folder/],
    [["a1", "-output", "a2"], 2, /write -o FOLDER/],
    [["a1", "-overwrite"], 2, /write -o FOLDER/],
    [["-x"], 2, /write \.\/-x/],
    [["a1", "nowhere"], 1, /nowhere/],
    [["./lr=0.1"], 1, /lr=0\.1/],
  ]) {
    const run = runIn(cwd, ...args);
    assert.equal(run.status, code, `${args}: ${run.stderr}`);
    assert.match(run.stderr, message);
  }
  assert.deepEqual(fs.readdirSync(cwd).sort(), ["-x", "a1", "a2", "run.yaml"]);
});

test("a configuration that release 0.1 printed keeps every value", () => {
  const values = (yaml) => {
    const keys = [];
    return yaml
      .trimEnd()
      .split("\n")
      .map((line) => {
        keys.splice(line.search(/\S/) / 2, Infinity, line.trim());
        return keys.join(" ");
      });
  };
  const stored = path.join(root, "tests/fixtures/config_of_release_0.1.yaml");
  const now = values(runIn(folderWith(), `config_path=${stored}`, "--cfg").stdout);
  const lost = values(fs.readFileSync(stored, "utf8")).filter((value) => !now.includes(value));
  assert.deepEqual(lost, []);
  assert.ok(now.includes("timeline: visualizer: detail_mb: 4"));
});
