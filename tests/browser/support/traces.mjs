// Small Torch Profiler traces whose every time is chosen by the test. Times are milliseconds.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newFolder } from "./programs.mjs";

const EPOCH_MICROS = 1_775_000_000_000_000;

function event(cat, name, start, length, pid, tid) {
  const args = cat === "user_annotation" ? {} : { device: pid, stream: tid };
  return {
    ph: "X",
    cat,
    name,
    pid,
    tid,
    ts: EPOCH_MICROS + Math.round(start * 1000),
    dur: Math.round(length * 1000),
    args,
  };
}

export const annotation = (name, start, length, thread = 41) =>
  event("user_annotation", name, start, length, 41, thread);
export const kernel = (name, start, length) => event("kernel", name, start, length, 0, 7);
export const allReduce = (start, length) =>
  event("kernel", "ncclDevKernel_AllReduce_Sum", start, length, 0, 20);
export const copy = (start, length) => event("gpu_memcpy", "Memcpy HtoD", start, length, 0, 7);

/** A [file name, text] pair, named as verl names it. */
export function trace({ rank, ranks = 1, step = 1, host, replica }, traceEvents) {
  const name =
    replica === undefined
      ? `actor-rollout-ref_train_step${step}_rank${rank}-of-${ranks}_pid41_20260402103000000.json`
      : `agent_loop_rollout_replica_${replica}/step${step}_rank${rank}.pt.trace.json`;
  return [
    name,
    JSON.stringify({
      schemaVersion: 1,
      host_name: host,
      distributedInfo: { rank, world_size: ranks },
      traceEvents,
    }),
  ];
}

export function writeFiles(files, folder = newFolder()) {
  for (const [name, text] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/**
 * Three ranks, and two steps that start at 0 and 1000 ms. In each step:
 *     0-200  compute_log_prob  computes throughout
 *   300-800  update_actor      computes to 500 + 50 x rank, communicates to 650, copies to 700, then idles;
 *                              holds mini_batch0 (310-690), which holds micro_batch0 (320-400)
 */
export function plantedRun() {
  const capture = (rank, step) => {
    const at = 1000 * (step - 1);
    const work = 200 + 50 * rank;
    return trace({ rank, ranks: 3, step }, [
      annotation("compute_log_prob", at, 200),
      kernel("softmax_kernel", at, 200),
      annotation("update_actor", at + 300, 500),
      annotation("mini_batch0", at + 310, 380),
      annotation("micro_batch0", at + 320, 80),
      kernel("gemm_kernel", at + 300, work),
      allReduce(at + 300 + work, 350 - work),
      copy(at + 650, 50),
    ]);
  };
  return writeFiles([0, 1, 2].flatMap((rank) => [1, 2].map((step) => capture(rank, step))));
}

/**
 * Four replicas and eight ranks, in two steps that start at 0 and 3000 ms. In each step:
 *      0-1000  rollout       replica 2 alone runs to 1000, the others to 400
 *   1200-2200  update_actor  rank 5 computes for 900 ms, the others for 600 ms and then wait in an all-reduce
 * When `isHealthy`, no replica runs past 400, and update_actor is 400-1100 with 600 ms of compute on every rank.
 */
export function diagnosedRun({ isHealthy = false } = {}) {
  const rollout = (replica, step) => {
    const length = replica === 2 && !isHealthy ? 1000 : 400;
    return trace({ rank: 0, replica, step }, [kernel("decode_kernel", 3000 * (step - 1), length)]);
  };
  const training = (rank, step) => {
    const [start, length] = isHealthy ? [400, 700] : [1200, 1000];
    const [at, work] = [3000 * (step - 1) + start, rank === 5 && !isHealthy ? 900 : 600];
    return trace({ rank, ranks: 8, step }, [
      annotation("update_actor", at, length),
      kernel("gemm_kernel", at, work),
      allReduce(at + work, length - work),
    ]);
  };
  const each = (count, capture) =>
    Array.from({ length: count }, (_, i) => [capture(i, 1), capture(i, 2)]).flat();
  return writeFiles([...each(4, rollout), ...each(8, training)]);
}
