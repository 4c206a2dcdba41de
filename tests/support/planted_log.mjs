// Synthetic logs in each framework's format, with the times that a test plants in them.
import { Buffer } from 'node:buffer';

/** A fixed sequence of numbers between 1 - spread and 1 + spread. */
function jitter(seed, spread) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return 1 + spread * (2 * (state / 2147483647) - 1);
  };
}

/**
 * verl's metrics of the steps `first` to `last`: 30 s of gen, 8 s of old_log_prob, 27 s of update_actor and
 * 0.5 s in no timer, on 8 devices. `change` may edit a step's timers and other metrics before they are added up.
 */
export function verlSteps(first, last, { seed = 1, change = () => {} } = {}) {
  const noise = jitter(seed * 7919, 0.03);
  return Array.from({ length: last - first + 1 }, (_, index) => {
    const step = first + index;
    const timers = { gen: 30 * noise(), old_log_prob: 8 * noise(), update_actor: 27 * noise() };
    const other = { 'actor/entropy': noise(), 'response_length/mean': 500, 'prompt_length/mean': 100 };
    change(step, timers, other);
    const total = Object.values(timers).reduce((sum, seconds) => sum + seconds, 0.5);
    const tokens = 1024 * (other['response_length/mean'] + other['prompt_length/mean']);
    const prefixed = Object.entries({ ...timers, step: total }).map(([name, seconds]) => [`timing_s/${name}`, seconds]);
    const perf = { 'perf/total_num_tokens': tokens, 'perf/throughput': tokens / total / 8 };
    return { step, data: { ...other, ...Object.fromEntries(prefixed), ...perf } };
  });
}

export const RUNNER = '\x1b[36m(TaskRunner pid=41)\x1b[0m ';

export function verlLine({ step, data }, spell = String) {
  return [`step:${step}`, ...Object.entries(data).map(([key, value]) => `${key}:${spell(value)}`)].join(' - ');
}

export const verlConsole = (steps, spell) => steps.map((step) => `${RUNNER}${verlLine(step, spell)}\n`).join('');
export const jsonLines = (steps) => steps.map((step) => `${JSON.stringify(step)}\n`).join('');
export const pythonDict = (data) => `{${Object.entries(data).map(([key, value]) => `'${key}': ${value}`).join(', ')}}`;

/** With the titles of wandb's run.history(). */
export function historyCsv(steps) {
  const keys = [...new Set(steps.flatMap(({ data }) => Object.keys(data)))];
  return [['_step', ...keys], ...steps.map(({ step, data }) => [step, ...keys.map((key) => data[key] ?? '')])]
    .map((row) => `${row.join(',')}\n`).join('');
}

// CRC-32C bit by bit, as RFC 3720 defines it.
function maskedCrc(bytes) {
  let crc = 0xffffffff;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  crc = ~crc >>> 0;
  return number('UInt32', (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0, 4);
}

function number(type, value, size) {
  const bytes = Buffer.alloc(size);
  bytes[`write${type}LE`](value);
  return bytes;
}

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const nested = (field, ...parts) => {
  const inner = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([field * 8 + 2, ...varint(inner.length)]), inner]);
};

/** One Event message for each value. A step's `clock` is in epoch seconds. */
function eventMessages(steps, { asTensors = false } = {}) {
  return steps.flatMap(({ step, data, clock = 0 }) => Object.entries(data).map(([key, value]) => {
    const float = number('Float', value, 4);
    const scalar = asTensors ? [nested(8, [8, 1], nested(5, float))] : [[21], float];
    return Buffer.concat([Buffer.from([9]), number('Double', clock, 8), Buffer.from([16, ...varint(step)]), nested(5, nested(1, nested(1, key), ...scalar))]);
  }));
}

export function eventFile(steps, options) {
  const version = Buffer.concat([Buffer.from([9]), number('Double', 1.7e9, 8), nested(3, 'brain.Event:2')]);
  return Buffer.concat([version, ...eventMessages(steps, options)].flatMap((message) => {
    const length = number('BigUInt64', BigInt(message.length), 8);
    return [length, maskedCrc(length), message, maskedCrc(message)];
  }));
}

/** The same steps, each with the time at which it ends if the first starts at `start`. */
export function withClock(steps, start, pause = 0) {
  let clock = start - pause;
  return steps.map((step) => ({ ...step, clock: (clock += pause + step.data['timing_s/step']) }));
}

export const total = (steps, key) => steps.reduce((sum, { data }) => sum + (data[key] ?? 0), 0);

export const OUT_OF_MEMORY = `Error executing job with overrides: ['trainer.api_key=sekret-of-the-command-line']
Traceback (most recent call last):
  File "/home/ada/verl/trainer/ppo/ray_trainer.py", line 1796, in fit
    actor_output = self._update_actor(batch)
  File "/home/ada/verl/trainer/ppo/ray_trainer.py", line 1372, in _update_actor
    raise ValueError
ray.exceptions.RayTaskError(OutOfMemoryError): \x1b[36mray::WorkerDict.update_actor()\x1b[39m (pid=7, ip=192.0.2.1)
  File "/usr/lib/torch/autograd/graph.py", line 841, in _engine_run_backward
    return Variable._execution_engine.run_backward(
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.04 GiB. GPU 0 has a total capacity of 79.11 GiB.
`;

export const NCCL_TIMEOUT = '\x1b[36m(WorkerDict pid=9, ip=192.0.2.7)\x1b[0m [rank11]:[E1206 18:44:12.715 ProcessGroupNCCL.cpp:607] [Rank 3] ' +
  'Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7753, OpType=_REDUCE_SCATTER_BASE, NumelIn=5, NumelOut=1, ' +
  'Timeout(ms)=600000) ran for 600061 milliseconds before timing out.\n';
