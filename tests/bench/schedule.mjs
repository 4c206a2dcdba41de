// Simulates 64 ranks x 1,024 micro-batches with each fixed schedule, and writes the page and the picture, on one core.
// The target is 1 s each. For scale, Python's json.load only parses the same result, written as a Primus dump.
// Usage: node tests/bench/schedule.mjs [--rounds=N]
// It needs python3 and GNU time, and exits with 1 if a schedule misses the target.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { build, folderWith } from '../cli/harness.mjs';
import { roundsOr } from './measure.mjs';

const SCHEDULES = ['gpipe', '1f1b', 'interleaved-1f1b', 'zb-h1', 'zb-h2', 'zb-v', 'v-half', 'v-min', 'dualpipe-v'];
const TARGET_SECONDS = 1;
const ROUNDS = roundsOr(3);

function measure(...command) {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const run = spawnSync('/usr/bin/time', ['-f', '%U %S %M', ...command], { encoding: 'utf8' });
    if (run.status !== 0) throw new Error(`${command[0]} failed: ${run.error ?? run.stderr}`);
    const [user, system, kibibytes] = run.stderr.trim().split('\n').pop().split(' ').map(Number);
    return { seconds: user + system, mebibytes: kibibytes / 1024 };
  });
  return rounds.sort((a, b) => a.seconds - b.seconds)[Math.floor(ROUNDS / 2)];
}

const command = (input, out, types) => [path.join(build, 'rlinsight'), `input.path=${input}`, `output.path=${out}`,
  `schedule.visualizer.type=${types}`, 'pipeline.jobs=1'];
const printRow = (name, ...cells) => console.log(name.padEnd(18) + cells.map((cell) => cell.padStart(13)).join(''));

console.log(`Seconds of CPU, median of ${ROUNDS}`);
printRow('schedule', 'page', 'page and PNG', 'MiB', 'page MB', 'json.load', 'ratio');
for (const name of SCHEDULES) {
  const input = folderWith({
    'run.yaml': `fwd_time: 40\nbwd_time: 44\nwgrad_time: 36\ncomm_time: 1
schedulers: [{name: run, class: ${name}, pp_size: 64, micro_batches: 1024}]\n`,
  });
  const out = folderWith();
  const page = measure(...command(input, out, 'html'));
  const both = measure(...command(input, out, '[html,png]'));
  // The next run replaces this report.
  const pageBytes = fs.statSync(path.join(out, 'schedule.html')).size;
  const [program, ...args] = command(input, out, 'primus');
  spawnSync(program, args);
  const dump = path.join(out, 'schedule_dumps', 'run');
  const parsing = measure('python3', '-c', 'import json, sys\nfor name in sys.argv[1:]: json.load(open(name))',
    ...fs.readdirSync(dump).map((file) => path.join(dump, file)));
  printRow(name, page.seconds.toFixed(2), both.seconds.toFixed(2), both.mebibytes.toFixed(0),
    (pageBytes / 1e6).toFixed(2), parsing.seconds.toFixed(2),
    (both.seconds / parsing.seconds).toFixed(1));
  if (both.seconds > TARGET_SECONDS) process.exitCode = 1;
}
console.log(`The target of ${TARGET_SECONDS} s is ${process.exitCode === 1 ? 'missed' : 'met'}.`);
