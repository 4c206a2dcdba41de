// --help and its topics.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { build, folderWith, root } from "./harness.mjs";

const program = path.join(build, "rlinsight");
const run = (...args) => spawnSync(program, args, { encoding: "utf8" });
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const examplesIn = (text) => captures(text, /^ {2}rlinsight (.*)/gm);

const overview = run("--help").stdout;
const topics = captures(/^Topics.*?\n\n/ms.exec(overview)[0], /^ {2}(\w+)/gm);
const pages = Object.fromEntries(topics.map((topic) => [topic, run("--help", topic).stdout]));
const manual = fs.readFileSync(path.join(root, "docs/configuration.md"), "utf8");
const keys = captures(/^\| Key \|.*?\n\n/ms.exec(manual)[0], /^\| `([\w.]+)`/gm);

test("the overview fits a screen, with three examples and every view", () => {
  assert.ok(overview.split("\n").length <= 60);
  assert.equal(examplesIn(overview).length, 3);
  assert.deepEqual(topics.slice(0, 7), [
    "log",
    "timeline",
    "heatmap",
    "precision",
    "memory",
    "schedule",
    "flame",
  ]);
  for (const text of [overview, ...Object.values(pages)])
    assert.deepEqual(
      text.split("\n").filter((line) => line.length > 100),
      [],
    );
});

test("every key is in exactly one topic", () => {
  const listed = Object.values(pages).flatMap((text) => captures(text, /^ {2}([\w.]+)=/gm));
  assert.deepEqual(listed.sort(), [...keys].sort());
});

test("a view's topic says what it reads and writes", () => {
  for (const view of topics.slice(0, 7)) assert.match(pages[view], /^Reads: +\S.*^Writes: \S+\.html/ms);
  assert.match(pages.flame, /py-spy.*Writes: flame\.html,.*flame\.svg\s+\(svg\)/s);
});

test("the examples and common keys are valid, and the pages that topics name exist", () => {
  const cwd = folderWith({ "run.yaml": "" });
  const common = captures(overview, /^ {2}(\S+=\S+)/gm).map((key) =>
    key.replaceAll("VIEW", "log").replace("FILE", "run"),
  );
  for (const call of [...[overview, ...Object.values(pages)].flatMap(examplesIn), common.join(" ")]) {
    const checked = spawnSync("bash", ["-fc", `"$0" --cfg ${call}`, program], { cwd, encoding: "utf8" });
    assert.equal(checked.status, 0, `${call}: ${checked.stderr}`);
  }
  for (const text of Object.values(pages))
    assert.ok(fs.existsSync(path.join(root, /docs\/\S+\.md/.exec(text)[0])));
});

test("a key or a slip leads to the nearest topic, and other words to the overview", () => {
  for (const [line, expected] of [
    ["-h gate.rules", pages.baseline],
    ["--help=Flame", pages.flame],
    ["timeline --help", pages.timeline],
    ["--help what_if", pages.timeline],
    ["--help sql", pages.timeline],
    ["profiles --help", overview],
    ["--help input.path=a --nonsense", overview],
  ]) {
    const { status, stdout, stderr } = run(...line.split(" "));
    assert.deepEqual([status, stdout, stderr], [0, expected, ""], line);
  }
  const slip = run("--help", "memroy");
  assert.equal(slip.stdout, pages.memory);
  assert.match(slip.stderr, /no topic 'memroy'\. The nearest is memory/);
});
