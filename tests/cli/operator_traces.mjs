// Synthetic torch traces in which operators launch kernels one after the other. Times are microseconds.
import { folderWith } from './harness.mjs';

const H100 = 'NVIDIA H100 80GB HBM3';
const TYPES = { bf16: 'c10::BFloat16', fp32: 'float' };

/** An operator's call. `kernels` are [name, duration, category]; `within` are the [category, name, args] of the calls around it. */
export const call = (name, dims, kernels, more = {}) => ({ name, dims, kernels, type: 'bf16', within: [], thread: 1, ...more });
export const mm = (m, n, k, us, more = {}) => call('aten::mm', [[m, k], [k, n]], [[more.kernel ?? 'nvjet_tst_128x256_TNT', us]], more);
/** Kernels that one launch starts outside any operator, as a graph's. */
export const graph = (kernels, more = {}) => call(null, null, kernels, more);
export const pause = (us) => ({ pause: us });

function callEvents(one, clock) {
  const start = clock.now;
  const launches = one.kernels.flatMap(([name, dur, cat = 'kernel'], index) => {
    const launchesItself = one.name !== null || index === 0;
    const args = { correlation: launchesItself ? ++clock.id : clock.id };
    const kernel = { cat, name, pid: 0, tid: 7, ts: clock.now + 1, dur, args };
    const launch = { cat: 'cuda_runtime', name: 'cudaLaunchKernel', tid: one.thread, ts: clock.now + 0.5, dur: 0.25, args };
    clock.now += dur;
    return launchesItself ? [launch, kernel] : [kernel];
  });
  const shape = one.dims && { 'Input Dims': one.dims, 'Input type': one.dims.map(() => TYPES[one.type]) };
  const callers = [...one.within, ...(one.name ? [['cpu_op', one.name, { ...shape, ...one.args }]] : [])];
  return [...launches, ...callers.map(([cat, name, args], depth) => (
    { cat, name, tid: one.thread, ts: start + depth / 32, dur: clock.now - start - depth / 16, args }))];
}

/** `steps` are lists of calls. Each is one range of `stage`; without a stage, they follow each other unmarked. */
export function operatorTrace(steps, { device = H100, rank = 0, world = 1, stage = 'actor_update' } = {}) {
  const clock = { now: 1000, id: 0 };
  const events = steps.flatMap((calls, step) => {
    const ts = clock.now;
    const own = calls.flatMap((one) => {
      if (!one.pause) return callEvents(one, clock);
      clock.now += one.pause;
      return [];
    });
    if (!stage) return own;
    const range = (name) => ({ cat: 'user_annotation', name, tid: 1, ts, dur: clock.now - ts });
    const ranges = [range(stage), range(`ProfilerStep#${step}`)];
    clock.now += 1;
    return [...own, ...ranges];
  });
  return JSON.stringify({
    deviceProperties: [{ id: 0, name: device }],
    distributedInfo: { rank, world_size: world },
    with_stack: 1,
    baseTimeNanoseconds: 1767189312000000000,
    traceEvents: events.map((event) => ({ ph: 'X', pid: 100, ...event })),
  });
}

export const operatorRun = (steps, options) => folderWith({ 'rank0.pt.trace.json': operatorTrace(steps, options) });
