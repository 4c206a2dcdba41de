// Torch traces with "[memory]" events, from a list of blocks. Times are milliseconds, and sizes are MiB.
import { join } from "node:path";
import { newFolder, runProgram } from "./programs.mjs";
import { annotation, trace, writeFiles } from "./traces.mjs";

const MIB = 2 ** 20;

const call = (cat, name, start, length) => ({ ...annotation(name, start, length), cat });

/** The calls that enclose an allocation, each a little inside the one before. */
function callsOf({ start, op, frames = [] }) {
  const names = [...frames.map((name) => ["python_function", name]), ...(op ? [["cpu_op", op]] : [])];
  return names.map(([cat, name], depth) => call(cat, name, start, (names.length - depth) / 100));
}

/** A block is { start, end, size, op, frames }. Without `start` it is part of `held`; without `end` it is kept. */
export function memoryEvents(blocks, { held, reserved }) {
  const changes = blocks.flatMap(({ start, end, size }, i) => [
    { time: start, size, address: 4096 * (i + 1) },
    { time: end, size: -size, address: 4096 * (i + 1) },
  ]);
  let level = held;
  const events = changes
    .filter(({ time }) => time !== undefined)
    .sort((a, b) => a.time - b.time)
    .map(({ time, size, address }) => ({
      ...call("cpu_instant_event", "[memory]", time, 0),
      ph: "i",
      args: {
        "Device Type": 1,
        "Device Id": 0,
        Addr: address,
        Bytes: size * MIB,
        "Total Allocated": (level += size) * MIB,
        "Total Reserved": reserved * MIB,
      },
    }));
  return [...blocks.flatMap(callsOf), ...events];
}

/** `captures` are [{ rank, ranks, step }, events] pairs. Returns the folder of their pages. */
export function writeMemoryPages(captures) {
  const input = writeFiles(captures.map(([worker, events]) => trace(worker, events)));
  const output = newFolder();
  runProgram("rlinsight", [`input.path=${input}`, `output.path=${output}`, "preset=memory"]);
  return (name) => join(output, name);
}
