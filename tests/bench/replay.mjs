// What a scenario costs on 1,024 synthetic ranks with 2,000 collectives each, and how memory grows with kernels.
// Then what the root receives and holds for each collective of each rank; `root` runs only that.
// Usage: cmake --build build --target root_memory && node tests/bench/replay.mjs [root] [--rounds=N]
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';

import { build, folderWith } from '../cli/harness.mjs';
import { allReduce, gemm, times, torchFile } from '../cli/planted_runs.mjs';
import { defaultRun, machine, median, resources, roundsOr, timed, words } from './measure.mjs';

const ROUNDS = roundsOr(3);
const SCENARIOS = 16;

/** Groups of eight ranks compute for about 1 ms between their calls, with a host that is ahead. */
function job(ranks, collectives, kernelsPerCall) {
  const folder = folderWith();
  for (let rank = 0; rank < ranks; rank += 1) {
    const first = rank - (rank % 8);
    const args = (call) => ({
      'Collective name': 'allreduce', 'Group size': 8, 'Process Group Name': `${first}`, Seq: call,
      'Process Group Ranks': JSON.stringify(times(8, (member) => first + member)),
    });
    const ops = times(collectives, (call) => {
      const [start, work] = [1 + 1.2 * call, 0.93 + 0.01 * ((rank + call) % 8)];
      const at = (kernel) => start + (work * kernel) / kernelsPerCall;
      const launch = (op) => 0.9 * (call + op / (kernelsPerCall + 1));
      return [...times(kernelsPerCall, (kernel) => gemm(at(kernel), at(kernel + 1), { launch: launch(kernel) })),
        allReduce(start + work, start + 1.2, { launch: launch(kernelsPerCall), stream: 20, args: args(call) })];
    }).flat();
    const trace = torchFile({ rank, world: ranks, ranges: [['update_actor', 0, 1 + 1.2 * collectives]], ops });
    fs.writeFileSync(path.join(folder, `rank${rank}.pt.trace.json.gz`), zlib.gzipSync(trace, { level: 1 }));
  }
  return folder;
}

function measured(...commands) {
  const rounds = times(ROUNDS, () => commands.map((command) => resources(command)));
  return commands.map((_, index) => ({ ...rounds[0][index], seconds: median(rounds.map((round) => round[index].seconds)) }));
}

function scenariosAndKernels() {
  const large = job(1024, 2000, 1);
  const scenarios = times(SCENARIOS, (index) => `'comm=0.5+host=0.5+rank:${index}=median'`);
  const [plain, asked] = measured(defaultRun(large), defaultRun(large, `timeline.what_if=[${scenarios.join(',')}]`));
  const each = (asked.seconds - plain.seconds) / SCENARIOS;
  console.log(`1,024 ranks x 2,000 collectives: ${plain.seconds.toFixed(1)} s, ${plain.memory}; `
    + `a scenario adds ${each.toFixed(2)} s, ${(each / plain.seconds).toFixed(3)} x the run`);

  const [few, many] = measured(...[2, 20].map((kernels) => defaultRun(job(256, 500, kernels), 'timeline.visualizer.detail_mb=0')));
  console.log(`256 ranks x 500 collectives: ${few.memory} with 2 kernels between two, ${many.memory} with 20`);
}

/** No table is allowed on the heap, so that small runs grow as a large one does. Its first 512 MiB are added. */
function rootAtScale() {
  const [RANKS, STEPS] = [10_000, 10];
  const sizes = [64, 256];
  const [few, many] = sizes.map((ranks) => JSON.parse(timed([path.join(build, 'tests/root_memory'), ranks, STEPS, 0]).stdout));
  const collectives = (RANKS * few.collectives) / sizes[0];
  console.log(`By the slope from ${sizes.join(' to ')} ranks, at ${RANKS} ranks x ${collectives / RANKS} collectives the root`);
  for (const [key, what, more] of [['received', 'receives', 0], ['memory', 'holds in memory', 2 ** 29], ['scratch', 'holds in TMPDIR', 0]]) {
    const each = (many[key] - few[key]) / (many.collectives - few.collectives);
    const whole = few[key] + each * (collectives - few.collectives) + more;
    console.log(`  ${what} ${each.toFixed(0)} bytes for each collective of each rank, ${(whole / 2 ** 30).toFixed(1)} GiB`);
  }
}

console.log(`${machine}; median of ${ROUNDS}`);
if (!words.includes('root')) scenariosAndKernels();
rootAtScale();
