// Times the heatmap, picture and page included, against md5sum over the same files on the same cores.
// Usage: node tests/bench/heatmap.mjs [--rounds=N]
// The target is 1 s and 200 MiB on two cores, for 2 stages x 16 ranks x 48 layers x 3 calls of 128 experts.
import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';

import { build, demo, folderWith } from '../cli/harness.mjs';
import { roundsOr } from './measure.mjs';

const TARGET = { seconds: 1, mebibytes: 200 };

function measure(command, input) {
  const start = process.hrtime.bigint();
  const run = spawnSync('/usr/bin/time', ['-f', '%U %S %M', ...command], { input, stdio: ['pipe', 'ignore', 'pipe'], encoding: 'utf8' });
  if (run.status !== 0) throw new Error(run.error ? 'this benchmark needs GNU time' : `${command[0]} failed: ${run.stderr}`);
  const [user, system, kibibytes] = run.stderr.trim().split('\n').pop().split(' ').map(Number);
  return { seconds: Number(process.hrtime.bigint() - start) / 1e9, cpu: user + system, mebibytes: kibibytes / 1024 };
}

const rounds = roundsOr(7);
const cores = String(os.availableParallelism());
const { folder } = demo('gmm', '--steps=1', '--stages=2', '--ranks=16', '--layers=48', '--experts=128');
const files = spawnSync('find', [folder, '-name', '*.pt', '-print0'], { encoding: 'utf8', maxBuffer: 1 << 26 }).stdout;

// The two alternate, so that a change in the machine's load hits both. The first round warms the page cache.
const pairs = Array.from({ length: rounds + 1 }, () => ({
  ours: measure([path.join(build, 'rlinsight'), 'preset=heatmap', `input.path=${folder}`, `output.path=${folderWith()}`]),
  baseline: measure(['xargs', '-0', '-n', '256', '-P', cores, 'md5sum'], files),
})).slice(1);
const median = (pick) => pairs.map(pick).sort((a, b) => a - b)[Math.floor(rounds / 2)];
const seconds = median(({ ours }) => ours.seconds);
const mebibytes = Math.max(...pairs.map(({ ours }) => ours.mebibytes));

console.log(`machine      ${cores} cores of ${os.cpus()[0].model}`);
console.log(`input        ${files.split('\0').length - 1} synthetic group_list files`);
console.log(`rlinsight    ${seconds.toFixed(2)} s, ${median(({ ours }) => ours.cpu).toFixed(2)} s of CPU (median of ${rounds})`);
console.log(`md5sum       ${median(({ baseline }) => baseline.seconds).toFixed(2)} s`);
console.log(`ratio        ${median(({ ours, baseline }) => ours.seconds / baseline.seconds).toFixed(1)}`);
console.log(`peak memory  ${mebibytes.toFixed(0)} MiB`);
console.log(`target       ${TARGET.seconds} s and ${TARGET.mebibytes} MiB: ${seconds <= TARGET.seconds && mebibytes <= TARGET.mebibytes ? 'met' : 'MISSED'}`);
