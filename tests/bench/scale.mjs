// How time and memory grow with the input, on synthetic profiles. It needs 2.5 GB of temporary space.
// Usage: node tests/bench/scale.mjs [large] [many] [sqlite] [serial] [refusals] [--rounds=N] [--beside=PROGRAM]    (all by default)
import fs from 'node:fs';

import { BOMBS, confined } from '../cli/bombs.mjs';
import { demo, filesBelow, folderWith, torchTrace } from '../cli/harness.mjs';
import { OVERSIZED, runOversized } from '../cli/oversized.mjs';
import { beside, cores, defaultRun, machine, median, resources, roundsOr, timed, words } from './measure.mjs';

const ROUNDS = roundsOr(3);

const generate = (kind, ranks, stages, kernels, ...options) => demo(kind, '--replicas', '0', '--steps', '1', '--healthy',
  '--ranks', String(ranks), '--stages', String(stages), '--kernels', String(kernels), ...options).folder;
const manyRanks = (ranks) => demo('torch', `--ranks=${ranks}`, '--replicas=0', '--steps=2', '--kernels=3').folder;
const sizeOf = (file) => fs.statSync(file).size;
const largestFile = (folder) => filesBelow(folder).sort((a, b) => sizeOf(b) - sizeOf(a))[0];
const megabytes = (folder) => `${(sizeOf(largestFile(folder)) / 1e6).toFixed(0)} MB`;
const remove = (folders) => folders.forEach((folder) => fs.rmSync(folder, { recursive: true }));

/** Prints the cost of the larger input, which is ten times the smaller. */
function compare(what, [small, large], { alone = false, passes = false } = {}) {
  const commands = [defaultRun(small), defaultRun(large), ...(alone ? [defaultRun(large, 'pipeline.jobs=1')] : [])];
  // Some systems drop idle files from the page cache within seconds, so each run follows a read of its input.
  const warmed = (command, index) => {
    timed(['sh', '-c', 'find "$0" -type f -exec cat {} + >/dev/null', index === 0 ? small : large]);
    return resources(command);
  };
  const rounds = Array.from({ length: ROUNDS }, () => commands.map(warmed));
  const [tenth, whole, oneJob] = commands.map((_, index) => median(rounds.map((round) => round[index].seconds)));
  const { memory, bytesRead } = rounds[0][1];
  const figures = [`${whole.toFixed(2)} s`, `${(whole / tenth).toFixed(1)} x a tenth of it (${tenth.toFixed(2)} s)`, memory];
  if (alone) figures.push(`${(oneJob / whole).toFixed(1)} x as fast as one job`);
  if (passes) figures.push(`read ${(bytesRead / sizeOf(largestFile(large))).toFixed(2)} x its size`);
  if (beside) {
    const others = Array.from({ length: ROUNDS }, () => warmed([beside, ...defaultRun(large).slice(1)], 1));
    figures.push(`beside ${median(others.map((run) => run.seconds)).toFixed(2)} s and ${others[0].memory}`);
  }
  console.log(`${what}: ${figures.join(', ')}`);
}

function large() {
  // The counts of kernels give 2 GB of JSON.
  for (const [kind, kernels, options, convert] of [['torch', 154_000, [], ['gunzip']], ['mstx', 920_000, ['--text', '--device-only'], ['gzip', '-1']]]) {
    const folders = [kernels / 10, kernels].map((count) => generate(kind, 1, 5, count, ...options));
    const report = () => compare(`one ${kind} trace, ${largestFile(folders[1]).endsWith('.gz') ? 'gzip' : 'plain'}, ${megabytes(folders[1])}`,
      folders, { alone: true });
    report();
    for (const folder of folders) timed([...convert, largestFile(folder)]);
    report();
    remove(folders);
  }
}

function many() {
  const folders = [1000, 10_000].map(manyRanks);
  compare('10,000 ranks, two steps', folders, { alone: true });
  remove(folders);
}

function sqlite() {
  for (const kind of ['nvtx', 'mstx']) {
    const folders = [100_000, 1_000_000].map((kernels) => generate(kind, 1, 5, kernels, '--device-only'));
    compare(`five million kernels, ${kind} database, ${megabytes(folders[1])}`, folders, { alone: true, passes: true });
    remove(folders);
  }
}

/** The CPU and serial seconds of each phase, as the program logs them. */
function phasesOf(folder) {
  const { stderr } = timed(['env', 'RLINSIGHT_TIMING=1', ...defaultRun(folder, `pipeline.jobs=${Math.max(cores, 2)}`)]);
  const phases = new Map();
  for (const [, name, cpu, alone] of stderr.matchAll(/timing of (.+): wall \S+ s, CPU (\S+) s, serial (\S+) s/g)) {
    const sum = phases.get(name) ?? { cpu: 0, alone: 0 };
    phases.set(name, { cpu: sum.cpu + Number(cpu), alone: sum.alone + Number(alone) });
  }
  return phases;
}

function serial() {
  const inputs = {
    '10,000 ranks, two steps': () => manyRanks(10_000),
    'kernel-dense Ascend traces': () => demo('mstx', '--text', '--kernels=25000', '--replicas=0', '--steps=1').folder,
    'one torch trace': () => generate('torch', 1, 5, 15_400),
    'one Nsight database': () => generate('nvtx', 1, 5, 100_000, '--device-only'),
    'one Ascend database': () => generate('mstx', 1, 5, 100_000, '--device-only'),
  };
  for (const [what, make] of Object.entries(inputs)) {
    const folder = make();
    const rounds = Array.from({ length: ROUNDS }, () => phasesOf(folder));
    const phases = [...rounds[0].keys()].map((name) => {
      const [cpu, alone] = ['cpu', 'alone'].map((part) => median(rounds.map((round) => round.get(name)[part])));
      return { name, cpu, alone };
    });
    const total = (part) => phases.reduce((sum, phase) => sum + phase[part], 0);
    const share = (seconds) => `${(100 * seconds / total('cpu')).toFixed(1)}%`;
    const parts = phases.filter(({ alone }) => alone >= total('cpu') / 2000).map(({ name, alone }) => `${name} ${share(alone)}`);
    console.log(`${what}: ${share(total('alone'))} of ${total('cpu').toFixed(2)} s of CPU time is serial: ${parts.join(', ')}`);
    remove([folder]);
  }
}

function refusals() {
  for (const [what, [content, cause]] of Object.entries(BOMBS)) {
    const folder = folderWith({ 'prof_rank-0.json': torchTrace(0, 5), 'bad.json.gz': content() });
    const run = confined(1024, folder, `pipeline.jobs=${cores}`);
    if (!cause.test(run.stderr)) throw new Error(run.stderr);
    console.log(`refusing endless ${what} in 1 GiB: ${run.seconds.toFixed(2)} s`);
  }
  for (const [what, one] of Object.entries(OVERSIZED)) {
    const run = runOversized(one);
    if (run.code !== one.code || !one.cause.test(run.stderr)) throw new Error(`${what}: ${run.stderr}`);
    console.log(`${what}: exit code ${run.code} after ${run.seconds.toFixed(2)} s`);
  }
}

const PARTS = new Map(Object.entries({ large, many, sqlite, serial, refusals }));
const chosen = words.length > 0 ? words : [...PARTS.keys()];
if (!chosen.every((name) => PARTS.has(name))) throw new Error(`Give some of: ${[...PARTS.keys()].join(' ')}`);
console.log(`${machine}; median of ${ROUNDS}`);
for (const name of chosen) PARTS.get(name)();
