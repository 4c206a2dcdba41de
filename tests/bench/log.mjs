// Times the log view on logs of 1 GB, against md5sum of the same file.
// Usage: node tests/bench/log.mjs [FILE] [--rounds=N]
// Without a file, it writes synthetic ones. The target is the time of md5sum, in 128 MiB. Needs GNU time.
import fs from 'node:fs';
import path from 'node:path';

import { folderWith } from '../cli/harness.mjs';
import { eventFile, jsonLines, verlConsole, verlSteps } from '../support/planted_log.mjs';
import { alternating, defaultRun, machine, median, resources, roundsOr, words } from './measure.mjs';

const ENGINE_LINES = [
  '\x1b[36m(SGLangEngine pid=269987)\x1b[0m [2026-04-04 08:11:43] INFO:     192.0.2.1:54100 - "POST /generate HTTP/1.1" 200 OK',
  '\x1b[36m(SGLangEngine pid=269987)\x1b[0m [2026-04-04 08:11:43 TP0] Decode batch, #running-req: 64, #token: 402113, token usage: 0.41, gen throughput (token/s): 7411.02',
  '\x1b[36m(TaskRunner pid=41)\x1b[0m [response] Let us think step by step. The first term is 12, and each of the next is twice the one before it, so',
].join('\n');

// As many metrics as verl logs today.
const manyMetrics = (step, timers, other) => {
  Object.assign(timers, { reward: timers.gen / 50, ref: timers.gen / 4, adv: timers.gen / 900, update_weights: timers.gen / 12 });
  for (const key of ['response_length/max', 'response_length/clip_ratio', 'perf/mfu/actor', 'perf/max_memory_allocated_gb', 'perf/cpu_memory_used_gb']) other[key] = timers.gen;
  for (const key of ['generate_sequences/mean', 'tool_calls/mean', 'slowest/generate_sequences', 'slowest/tool_calls']) other[`timing_s/agent_loop/${key}`] = timers.gen / 3;
  for (let index = 0; index < 58; index++) other[`critic/metric_${index}/mean`] = timers.gen * (index + 1.1);
};

const KINDS = {
  'a console, with 1,000 other lines a step': (steps) => steps.map((step) => `${ENGINE_LINES}\n`.repeat(333) + verlConsole([step])).join(''),
  'a console of only steps, with 80 metrics': verlConsole,
  'JSON lines with 80 metrics': jsonLines,
  'an event file with 80 metrics, 100 MB': eventFile,
};

function synthetic(spell) {
  const file = path.join(folderWith(), 'train.log');
  for (let first = 1, bytes = 0; bytes < (spell === eventFile ? 1e8 : 1e9); first += 200) {
    fs.appendFileSync(file, spell(verlSteps(first, first + 199, { seed: first, change: manyMetrics })));
    bytes = fs.statSync(file).size;
  }
  return file;
}

function report(name, file) {
  const [ours, theirs] = alternating(roundsOr(5), defaultRun(file), ['md5sum', file]);
  const ratio = median(ours.map((seconds, round) => seconds / theirs[round]));
  console.log(`${name.padEnd(44)} ${median(ours).toFixed(2)} s, ${ratio.toFixed(2)} x md5sum, ${resources(defaultRun(file)).memory}`);
}

console.log(machine);
if (words[0]) report(words[0], words[0]);
for (const [name, spell] of words[0] ? [] : Object.entries(KINDS)) {
  const file = synthetic(spell);
  report(name, file);
  fs.rmSync(file);
}
