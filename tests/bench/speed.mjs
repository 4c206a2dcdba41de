// Times the default run against a baseline that reads the same files on the same cores.
// Usage: node tests/bench/speed.mjs [FOLDER] [ROUNDS]
// Without FOLDER it generates a synthetic run. Compressed traces are compared with `gzip -t`, others with md5sum.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { build, demo, folderWith } from '../cli/harness.mjs';

function filesBelow(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesBelow(path.join(folder, entry.name)) : [path.join(folder, entry.name)]);
}

function seconds(command, args, input) {
  const start = process.hrtime.bigint();
  const run = spawnSync(command, args, { input, stdio: ['pipe', 'ignore', 'pipe'], encoding: 'utf8' });
  if (run.status !== 0) throw new Error(`${command} failed: ${run.error ?? run.stderr}`);
  return Number(process.hrtime.bigint() - start) / 1e9;
}

const median = (values) => [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];

function peakMemory(command) {
  const run = spawnSync('/usr/bin/time', ['-f', '%M', ...command], { encoding: 'utf8' });
  return run.error ? 'unknown; install GNU time' : `${(Number(run.stderr.trim().split('\n').pop()) / 1024).toFixed(0)} MiB`;
}

const folder = process.argv[2] ?? demo('torch', '--replicas', '0', '--kernels', '4300').folder;
const rounds = Number(process.argv[3] ?? 7);
const cores = spawnSync('nproc', { encoding: 'utf8' }).stdout.trim();
const compressed = filesBelow(folder).filter((file) => file.endsWith('.gz'));
const [baseline, files] = compressed.length > 0 ? [['gzip', '-t'], compressed] : [['md5sum'], filesBelow(folder)];
const command = [path.join(build, 'rlinsight'), `input.path=${folder}`, `output.path=${folderWith()}`, `pipeline.jobs=${cores}`];

// The two alternate, so that a change in the machine's load hits both. The first round warms the page cache.
const pairs = Array.from({ length: rounds + 1 }, () => [
  seconds(command[0], command.slice(1)),
  seconds('xargs', ['-0', '-n', String(Math.ceil(files.length / 64)), '-P', cores, ...baseline], files.join('\0')),
]).slice(1);
const ratios = pairs.map(([ours, theirs]) => ours / theirs);
const megabytes = files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6;

console.log(`machine      ${cores} cores of ${os.cpus()[0].model}`);
console.log(`input        ${files.length} files, ${megabytes.toFixed(0)} MB on disk`);
console.log(`rlinsight    ${median(pairs.map(([ours]) => ours)).toFixed(2)} s (median of ${rounds})`);
console.log(`${baseline.join(' ').padEnd(12)} ${median(pairs.map(([, theirs]) => theirs)).toFixed(2)} s`);
console.log(`ratio        ${median(ratios).toFixed(2)} (${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)})`);
console.log(`peak memory  ${peakMemory(command)}`);
