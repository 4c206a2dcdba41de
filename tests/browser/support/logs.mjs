// Synthetic console logs of verl, whose figures a test chooses.
import { writeFiles } from "./traces.mjs";

/** Within 1% of 1, and the same each time. */
const noise = (step, salt) => 1 + 0.01 * Math.sin(step * step * 12.9898 + salt);

/** A step of 100 s: gen 50, old_log_prob 10, update_actor 38, and 2 in no timer. */
const USUAL = { gen: 50, old_log_prob: 10, update_actor: 38 };

/**
 * `plant(step)` may give other `timers`, further `metrics`, and a `length` of the responses other than 500.
 * A step has 1,000 sequences, each with a prompt of 500 tokens.
 */
export function logText(steps, plant = () => ({}), { isNoisy = false } = {}) {
  const numbers = Array.isArray(steps) ? steps : Array.from({ length: steps }, (_, i) => i + 1);
  const line = (step) => {
    const { timers = {}, metrics = {}, length = 500 } = plant(step) ?? {};
    const times = Object.entries({ ...USUAL, ...timers }).map(([name, seconds], i) => [
      name,
      isNoisy ? seconds * noise(step, i) : seconds,
    ]);
    const total = times.reduce(
      (sum, [name, seconds]) => sum + (name === "generate_sequences" ? 0 : seconds),
      2,
    );
    const items = [
      ...[...times, ["step", total]].map(([name, seconds]) => `timing_s/${name}:${seconds.toFixed(3)}`),
      `response_length/mean:${length}`,
      "prompt_length/mean:500",
      `perf/total_num_tokens:${1000 * (500 + length)}`,
      ...Object.entries(metrics).map(([key, value]) => `${key}:${value}`),
    ];
    return `step:${step} - ${items.join(" - ")}\n`;
  };
  return numbers.map(line).join("");
}

export const OUT_OF_MEMORY = `Traceback (most recent call last):
  File "verl/trainer/ppo/ray_trainer.py", line 1, in fit
  File "verl/workers/fsdp_workers.py", line 1, in update_actor
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.
`;

/** A folder with `NAME/train.log` for each entry. */
export function writeLogs(texts, folder) {
  return writeFiles(
    Object.entries(texts).map(([name, text]) => [`${name}/train.log`, text]),
    folder,
  );
}
