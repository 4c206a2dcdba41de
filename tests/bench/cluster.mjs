// What rlinsight-mpi costs: against threads on the same cores, in bytes sent, and on the root of 10,000 ranks.
// Usage: node tests/bench/cluster.mjs [FOLDER] [--rounds=N]    (needs GNU time; FOLDER replaces the first synthetic run)
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { build, demo, folderWith } from '../cli/harness.mjs';
import { mpirun, program } from '../cli/mpirun.mjs';
import { median, roundsOr, words } from './measure.mjs';

const RANKS = 10_000;
const out = folderWith();

async function timed(action) {
  const start = process.hrtime.bigint();
  const run = await action();
  if ((run.code ?? run.status) !== 0) throw new Error(run.stderr);
  return { ...run, seconds: Number(process.hrtime.bigint() - start) / 1e9 };
}

/** The root sees no file, so that every digest is sent and all of its time is the part that cannot be spread. */
async function withEmptyRoot(folder, keys) {
  const cwd = folderWith();
  const args = [`input.path=${path.basename(folder)}`, `output.path=${out}`, ...keys];
  const run = await timed(() => mpirun([
    { cwd, command: ['/usr/bin/time', '-o', 'usage', '-f', '%U %S %M', program, ...args] },
    { cwd: path.dirname(folder), command: [program, ...args] },
  ]));
  const [user, system, kibibytes] = fs.readFileSync(path.join(cwd, 'usage'), 'utf8').split(' ').map(Number);
  const captures = Number(/reading ([\d,]+) capture/.exec(run.stderr)[1].replaceAll(',', ''));
  return { captures, sent: Number(/sent ([\d.]+) MB/.exec(run.stderr)[1]), cpu: user + system, memory: kibibytes / 1024 };
}

const folder = path.resolve(words[0] ?? demo('torch', '--replicas=0', '--kernels=4300').folder);
const args = [`input.path=${folder}`, `output.path=${out}`];
const pair = (...keys) => mpirun([0, 1].map(() => ({ cwd: out, command: [program, ...keys] })));
const threads = (jobs) => spawnSync(path.join(build, 'rlinsight'), [...args, `pipeline.jobs=${jobs}`], { encoding: 'utf8' });
const ways = {
  '1 thread': () => threads(1),
  '2 threads': () => threads(2),
  '2 processes': () => pair(...args, 'pipeline.jobs=1'),
  'starting MPI': () => pair('--version'),
};
const times = Object.fromEntries(Object.keys(ways).map((name) => [name, []]));
for (let round = 0; round < roundsOr(5); round += 1) {
  for (const [name, action] of Object.entries(ways)) times[name].push((await timed(action)).seconds);
}
for (const [name, seconds] of Object.entries(times))
  console.log(`${name.padEnd(14)}${median(seconds).toFixed(2)} s, ${(median(seconds) / median(times['2 threads'])).toFixed(2)} of 2 threads`);

const whole = await withEmptyRoot(folder, []);
const lean = await withEmptyRoot(folder, ['timeline.visualizer.detail_mb=0']);
const perCapture = (run) => `${(1000 * run.sent / run.captures).toFixed(1)} kB`;
console.log(`digest        ${perCapture(lean)} a capture; ${perCapture(whole)} with its share of the page's single events`);

const wide = demo('torch', `--ranks=${RANKS}`, '--replicas=0', '--steps=1', '--kernels=100', '--device-only').folder;
const root = await withEmptyRoot(wide, []);
console.log(`${root.captures} ranks   ${root.sent.toFixed(0)} MB sent; the root took ${root.cpu.toFixed(1)} s of CPU and ${root.memory.toFixed(0)} MiB`);
