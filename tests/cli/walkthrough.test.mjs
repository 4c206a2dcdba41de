// Follows docs/walkthrough.md as its reader does: runs its commands, and looks for what it quotes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { build, folderWith, root } from "./harness.mjs";

const page = fs.readFileSync(path.join(root, "docs/walkthrough.md"), "utf8");
const unwrapped = (text) => text.replace(/\s+/g, " ").trim();

test("the walk-through prints what it quotes, and its fix saves what was predicted", () => {
  const cwd = folderWith();
  const env = { ...process.env, PATH: `${path.resolve(build)}:${process.env.PATH}` };
  let printed = "";
  let quotes = 0;
  // The block that builds the programs is marked `bash`, and so is left out.
  for (const [, language, code] of page.matchAll(/^```(sh|text)\n(.*?)^```/gms)) {
    if (language === "sh") {
      const run = spawnSync("bash", ["-ec", code], { cwd, env, encoding: "utf8" });
      assert.equal(run.status, 0, run.stderr);
      printed = unwrapped(run.stdout);
      continue;
    }
    for (const quote of code.split("...").map(unwrapped)) {
      assert.ok(printed.includes(quote), `"${quote}" is not in: ${printed}`);
      quotes += 1;
    }
  }
  assert.ok(quotes >= 8);

  const summary = (folder) => JSON.parse(fs.readFileSync(path.join(cwd, folder, "summary.json"), "utf8"));
  const [before, after] = [summary("before"), summary("after")];
  assert.deepEqual(
    new Set(before.findings.map(({ kind, rank, cause }) => `${kind} ${rank} ${cause}`)),
    new Set(["straggler 3 slow_device"]),
  );
  assert.deepEqual(after.findings, []);
  const [predicted, measured] = [before.timeline.replay.plan[0].saving_ms, -after.baseline.step.delta_ms].map(
    (ms) => (ms / 1000).toFixed(2),
  );
  assert.ok(page.includes(`| Saving in each step | ${predicted} s | ${measured} s |`));
});
