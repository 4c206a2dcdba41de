// Runs the built programs, in folders that are removed when the process ends.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const build = resolve(
  process.env.RLINSIGHT_BUILD ?? fileURLToPath(new URL("../../../build", import.meta.url)),
);
const scratch = mkdtempSync(join(tmpdir(), "rlinsight-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function newFolder() {
  return mkdtempSync(join(scratch, "run-"));
}

export function runProgram(name, args, exitCode = 0) {
  const result = spawnSync(join(build, name), args, { encoding: "utf8", maxBuffer: Infinity });
  assert.ifError(result.error);
  assert.equal(result.status, exitCode, result.stderr);
}

/** Returns the path of the timeline page for the profiles in `input`. */
export function writePage(input, { settings = [], exitCode = 0 } = {}) {
  const output = newFolder();
  const args = [`input.path=${input}`, `output.path=${output}`, "timeline.visualizer.type=html", ...settings];
  runProgram("rlinsight", args, exitCode);
  return join(output, "rl_timeline.html");
}
