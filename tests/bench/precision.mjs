// Times a comparison of two runs' dumps against Python's json.load, which only parses them. Both use one core.
// Usage: node tests/bench/precision.mjs [RUN BASELINE] [--rounds=N]
// Without folders it generates a synthetic pair. It needs python3 and GNU time.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { build, demo, folderWith } from '../cli/harness.mjs';
import { roundsOr, words } from './measure.mjs';

const ROUNDS = roundsOr(3);

function measure(...command) {
  const run = spawnSync('/usr/bin/time', ['-f', '%U %S %M', ...command], { encoding: 'utf8' });
  if (run.status !== 0) throw new Error(`${command[0]} failed: ${run.error ?? run.stderr}`);
  const [user, system, kibibytes] = run.stderr.trim().split('\n').pop().split(' ').map(Number);
  return { seconds: user + system, mebibytes: kibibytes / 1024 };
}

function syntheticPair() {
  const { folder } = demo('msprobe', '--ranks', '2', '--steps', '1', '--stages', '1', '--kernels', '200000');
  return [`${folder}/run`, `${folder}/baseline`];
}

const [input, baseline] = words.length > 1 ? words : syntheticPair();
const files = spawnSync('find', [input, baseline, '-name', 'dump.json'], { encoding: 'utf8' }).stdout.trim().split('\n');
const out = folderWith();
const rounds = Array.from({ length: ROUNDS }, () => [
  measure(path.join(build, 'rlinsight'), `input.path=${input}`, `baseline.path=${baseline}`, `output.path=${out}`,
    'preset=precision', 'pipeline.jobs=1'),
  measure('python3', '-c', 'import json, sys\nfor name in sys.argv[1:]: json.load(open(name))', ...files),
]);
const [ours, theirs] = [0, 1].map((side) =>
  rounds.map((round) => round[side]).sort((a, b) => a.seconds - b.seconds)[Math.floor(ROUNDS / 2)]);
const megabytes = (...names) => (names.reduce((sum, name) => sum + fs.statSync(name).size, 0) / 1e6).toFixed(1);

console.log(`input      ${files.length} dumps, ${megabytes(...files)} MB`);
console.log(`rlinsight  ${ours.seconds.toFixed(2)} s of CPU (median of ${ROUNDS}), ${ours.mebibytes.toFixed(0)} MiB`);
console.log(`json.load  ${theirs.seconds.toFixed(2)} s of CPU, ${theirs.mebibytes.toFixed(0)} MiB`);
console.log(`ratio      ${(ours.seconds / theirs.seconds).toFixed(2)}`);
console.log(`page       ${megabytes(path.join(out, 'precision.html'))} MB`);
