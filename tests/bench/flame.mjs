// Times the flame view on gzipped torch traces, against gzip -t of the same files.
// Usage: node tests/bench/flame.mjs [FOLDER] [--rounds=N]
// Without a folder, it writes a synthetic run. The target is the time of gzip -t, in 512 MiB. Needs GNU time.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { build, demo, folderWith } from '../cli/harness.mjs';
import { measure, median, roundsOr, words } from './measure.mjs';

const TARGET = { ratio: 1, mebibytes: 512 };

const folder = words[0] ?? demo('torch', '--ranks=4', '--replicas=1', '--kernels=20000').folder;
const rounds = roundsOr(5);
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
