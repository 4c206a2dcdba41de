// Times the memory view on one capture of a million allocations, against md5sum of the same files.
// Usage: node tests/bench/memory.mjs [--rounds=N]
// The target is at most 3 s and 500 MiB. Needs GNU time, and 1 GB of room for the synthetic capture.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { build, demo, folderWith } from '../cli/harness.mjs';
import { measure, median, roundsOr } from './measure.mjs';

const TARGET = { seconds: 3, mebibytes: 500 };

const megabytes = (files) => (files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6).toFixed(0);
const filesIn = (folder) => fs.readdirSync(folder).map((name) => path.join(folder, name));

const rounds = roundsOr(5);
const { folder } = demo('memory', '--ranks', '1', '--replicas', '0', '--steps', '5', '--stages', '1', '--kernels', '200000');
const files = filesIn(path.join(filesIn(path.join(folder, 'e2e'))[0], 'ASCEND_PROFILER_OUTPUT'));
const out = folderWith();
const command = [path.join(build, 'rlinsight'), `input.path=${folder}`, `output.path=${out}`, 'preset=memory'];

// The two alternate, so that a change in the machine's load hits both.
const pairs = Array.from({ length: rounds }, () => [measure(command), measure(['md5sum', ...files])]);
const of = (side, figure) => median(pairs.map((pair) => pair[side][figure]));
const [{ allocations }] = JSON.parse(fs.readFileSync(path.join(out, 'summary.json'), 'utf8')).memory.captures;
const met = of(0, 'wall') <= TARGET.seconds && of(0, 'mebibytes') <= TARGET.mebibytes;

console.log(`machine      ${os.cpus().length} cores of ${os.cpus()[0].model}`);
console.log(`input        ${allocations} allocations with call stacks, ${megabytes(files)} MB`);
console.log(`rlinsight    ${of(0, 'wall').toFixed(2)} s, ${of(0, 'cpu').toFixed(2)} s of CPU (median of ${rounds})`);
console.log(`md5sum       ${of(1, 'wall').toFixed(2)} s, ${of(1, 'cpu').toFixed(2)} s of CPU`);
console.log(`ratio        ${median(pairs.map(([ours, theirs]) => ours.cpu / theirs.cpu)).toFixed(2)} by CPU time`);
console.log(`peak memory  ${of(0, 'mebibytes').toFixed(0)} MiB`);
console.log(`output       ${megabytes(filesIn(out))} MB`);
console.log(`target       ${TARGET.seconds} s and ${TARGET.mebibytes} MiB: ${met ? 'met' : 'missed'}`);
