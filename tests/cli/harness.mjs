// Runs the built program on files that a test has written.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = path.resolve(path.dirname(fileURLToPath(import.meta.url)), '../..');
export const build = process.env.RLINSIGHT_BUILD ?? path.join(root, 'build');
/** The options of a test that would take too long under tests/sanitize.sh. */
export const heavy = { skip: 'RLINSIGHT_SANITIZED' in process.env };

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'rlinsight-cli-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));

/** A new folder with the given files, by relative path. */
export function folderWith(files = {}) {
  const folder = fs.mkdtempSync(path.join(scratch, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export function filesBelow(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesBelow(path.join(folder, entry.name)) : [path.join(folder, entry.name)]);
}

export function rlinsight(...args) {
  const out = path.join(folderWith(), 'out');
  const run = spawnSync(path.join(build, 'rlinsight'), [`output.path=${out}`, ...args], { encoding: 'utf8' });
  const read = (name) => fs.readFileSync(path.join(out, name), 'utf8');
  return { code: run.status, stdout: run.stdout, stderr: run.stderr, out, read, summary: () => JSON.parse(read('summary.json')) };
}

/** A synthetic run, and what was planted in it. */
export function demo(kind, ...options) {
  const folder = folderWith();
  const run = spawnSync(path.join(build, 'rlinsight-demo'), [kind, folder, ...options], { encoding: 'utf8' });
  if (run.status !== 0) throw new Error(run.stderr);
  return { folder, truth: JSON.parse(fs.readFileSync(path.join(folder, 'truth.json'), 'utf8')) };
}

/** A torch trace with one kernel of `ms` milliseconds. */
export function torchTrace(rank, ms, startMs = 1000) {
  return JSON.stringify({
    distributedInfo: { rank, world_size: 4 },
    baseTimeNanoseconds: 1767189312000000000,
    traceEvents: [{ ph: 'X', cat: 'kernel', name: 'gemm', pid: 0, tid: 7, ts: startMs * 1000, dur: ms * 1000 }],
  });
}

/** The schema, closed to fields that it does not describe, so that it cannot fall behind the program. */
function closed(node) {
  if (Array.isArray(node)) return node.map(closed);
  if (node === null || typeof node !== 'object') return node;
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, closed(value)]));
  return Array.isArray(copy.required) ? { ...copy, additionalProperties: false } : copy;
}

/** A call takes over half a second, so give it all the summaries of a loop. The plain run of a test checks them. */
export function assertFitsSchema(...summaries) {
  assert.ok(summaries.length > 0);
  if ('RLINSIGHT_SANITIZED' in process.env) return;
  const schema = closed(JSON.parse(fs.readFileSync(path.join(root, 'docs/summary.schema.json'), 'utf8')));
  const files = Object.fromEntries(summaries.map((summary, index) => [`summary${index}.json`, JSON.stringify(summary)]));
  const cwd = folderWith({ 'schema.json': JSON.stringify(schema), ...files });
  const run = spawnSync('jsonschema', [...Object.keys(files).flatMap((file) => ['-i', file]), 'schema.json'], { cwd, encoding: 'utf8' });
  assert.equal(run.status, 0, run.error?.message ?? run.stderr.slice(0, 2000));
}
