// Times the flame view on gzipped torch traces, against gzip -t of the same files. The target is the time of gzip -t,
// in 512 MiB. Then it times synthetic folded files, where ten times the distinct stacks may take 12 times as long.
// Usage: node tests/bench/flame.mjs [FOLDER | stacks] [--rounds=N]
// With a folder it reads only the traces there, and with `stacks` only the folded files. Needs GNU time.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { build, demo, folderWith } from '../cli/harness.mjs';
import { alternating, defaultRun, measure, median, roundsOr, words } from './measure.mjs';

const TARGET = { ratio: 1, mebibytes: 512, growth: 12 };
const rounds = roundsOr(5);

function timeTraces(folder) {
  const files = fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.gz')).map((name) => path.join(folder, name));
  const command = [path.join(build, 'rlinsight'), `input.path=${folder}`, `output.path=${folderWith()}`, 'preset=flame'];

  // The two alternate, so that a change in the machine's load hits both.
  const pairs = Array.from({ length: rounds }, () => [measure(command), measure(['gzip', '-t', ...files])]);
  const of = (side, figure) => median(pairs.map((pair) => pair[side][figure]));
  const ratio = (figure) => median(pairs.map(([ours, theirs]) => ours[figure] / theirs[figure]));
  const met = ratio('wall') <= TARGET.ratio && of(0, 'mebibytes') <= TARGET.mebibytes;

  console.log(`machine      ${os.cpus().length} cores of ${os.cpus()[0].model}`);
  console.log(`input        ${files.length} traces, ${(files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6).toFixed(0)} MB gzipped`);
  console.log(`rlinsight    ${of(0, 'wall').toFixed(2)} s, ${of(0, 'cpu').toFixed(2)} s of CPU (median of ${rounds})`);
  console.log(`gzip -t      ${of(1, 'wall').toFixed(2)} s, ${of(1, 'cpu').toFixed(2)} s of CPU`);
  console.log(`ratio        ${ratio('wall').toFixed(2)} by wall time, ${ratio('cpu').toFixed(2)} by CPU time`);
  console.log(`peak memory  ${of(0, 'mebibytes').toFixed(0)} MiB`);
  console.log(`target       ${TARGET.ratio} x and ${TARGET.mebibytes} MiB: ${met ? 'met' : 'missed'}`);
}

let seed = 1;
function randomBelow(limit) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor(seed / 2 ** 32 * limit);
}

const framesOf = (length, frame) => Array.from({ length }, (_, depth) => frame(depth));

// The frames of the stack with a given number.
const SHAPES = {
  'deep, shared prefixes': () => framesOf(24, (depth) => `f${depth}_${depth < 14 ? 0 : randomBelow(6)} (m.py:1)`),
  'wide, distinct names': (i) => ['main (a.py:1)', `g${randomBelow(100)} (b.py:2)`, `h${i >> 2} (c.py:3)`, `leaf${i} (m${i % 900}.py:4)`],
  'nothing shared': () => framesOf(3 + randomBelow(15), () => `f${randomBelow(2000)}`),
};

function foldedFile(shape, stacks) {
  const lines = Array.from({ length: stacks }, (_, i) => `${shape(i).join(';')} ${1 + randomBelow(100)}\n`);
  return folderWith({ 'synthetic.folded': lines.join('') });
}

function timeStacks() {
  for (const [name, shape] of Object.entries(SHAPES)) {
    for (const stacks of [30_000, 100_000]) {
      const folders = [stacks, 10 * stacks].map((count) => foldedFile(shape, count));
      const [few, many] = alternating(rounds, ...folders.map((folder) => defaultRun(folder))).map(median);
      for (const folder of folders) fs.rmSync(folder, { recursive: true });
      console.log(`${name.padEnd(22)} ${String(stacks).padStart(6)} stacks ${few.toFixed(3)} s, ten times as many ${many.toFixed(3)} s: `
        + `${(many / few).toFixed(1)} x (target ${TARGET.growth} x: ${many <= TARGET.growth * few ? 'met' : 'missed'})`);
    }
  }
}

if (words[0] !== 'stacks') timeTraces(words[0] ?? demo('torch', '--ranks=4', '--replicas=1', '--kernels=20000').folder);
if ((words[0] ?? 'stacks') === 'stacks') timeStacks();
