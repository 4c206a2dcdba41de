// Plain readers of the files in tests/samples. They share no code with the program, and expect whole, valid files.
import fs from 'node:fs';
import zlib from 'node:zlib';

export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** A file's bytes, unpacked if it is gzipped. */
export const bytesOf = (file) => (file.endsWith('.gz') ? zlib.gunzipSync(fs.readFileSync(file)) : fs.readFileSync(file));

function nanoseconds(microseconds) {
  const [whole, fraction = ''] = microseconds.split('.');
  return BigInt(whole + fraction.padEnd(3, '0'));
}

/** A torch trace's events. Those with a duration get `start` and `end`, in exact nanoseconds. */
export function torchEvents(file) {
  // Quoted, because a double cannot hold 16 digits.
  const trace = JSON.parse(bytesOf(file).toString().replace(/"(ts|dur|baseTimeNanoseconds)": ?([\d.]+)/g, '"$1": "$2"'));
  return (trace.traceEvents ?? trace).map((event) => {
    if (event.ph !== 'X') return event;
    const start = BigInt(trace.baseTimeNanoseconds ?? 0) + nanoseconds(event.ts);
    return { ...event, start, end: start + nanoseconds(event.dur) };
  });
}

// Each reader below gives stacks as { frames, weight }: the functions' bare names, caller first, and samples or ms.

const HOST_CATEGORIES = [undefined, 'cpu_op', 'user_annotation', 'python_function'];

/** For each thread and each stretch between two of its timestamps, the events that are open. */
export function traceStacks(file) {
  const events = torchEvents(file).filter(({ ph, cat }) => ph === 'X' && HOST_CATEGORIES.includes(cat))
    .sort((a, b) => Number(a.start - b.start) || Number(b.end - a.end));
  return [...new Set(events.map(({ tid }) => tid))].flatMap((thread) => {
    const own = events.filter(({ tid }) => tid === thread);
    const times = [...new Set(own.flatMap(({ start, end }) => [start, end]))].sort((a, b) => Number(a - b));
    return times.slice(1).map((to, index) => ({
      frames: own.filter(({ start, end }) => start < to && to <= end).map(({ name }) => name.replace(/^.*\(\d+\): /, '')),
      weight: Number(to - times[index]) / 1e6,
    }));
  }).filter(({ frames }) => frames.length > 0);
}

function foldedLines(file) {
  return bytesOf(file).toString().split('\n').filter((line) => line && !line.startsWith('#')).map((line) => {
    const [, stack, count] = /^(.*) (\d+)$/.exec(line);
    return { frames: stack.split(';'), weight: Number(count) };
  });
}

/** "spin (rollout.py:10)" is spin. */
const withoutFile = (frame) => frame.replace(/ \(.*\)$/, '');

export const rawStacks = (file) => foldedLines(file).map(({ frames, weight }) =>
  ({ frames: frames.filter((frame) => !/^(process \d|thread \()/.test(frame)).map(withoutFile), weight }));

/** "torch/nn/functional.py(1766):_relu" is relu. */
export const exportedStacks = (file) => foldedLines(file).map(({ frames, weight }) =>
  ({ frames: frames.map((frame) => frame.replace(/^.*\(\d+\):_/, '')), weight: weight / 1000 }));

export function speedscopeStacks(file) {
  const { profiles, shared } = JSON.parse(bytesOf(file));
  return profiles.flatMap(({ samples, weights }) => samples.map((stack, index) =>
    ({ frames: stack.map((frame) => shared.frames[frame].name), weight: weights[index] * 1000 })));
}

export function chromeTraceStacks(file) {
  const threads = new Map();
  return JSON.parse(bytesOf(file)).flatMap(({ tid, ph, name, ts }) => {
    const { frames, since } = threads.get(tid) ?? { frames: [] };
    threads.set(tid, { frames: ph === 'B' ? [...frames, name] : frames.slice(0, -1), since: ts });
    return frames.length > 0 ? [{ frames, weight: (ts - since) / 1000 }] : [];
  });
}

/** A stack for each sample: the boxes that cover its column, below the top one, "all". */
export function svgStacks(file) {
  const BOX = /<title>([^<]*) \([\d,]+ samples[^<]*<\/title><rect [^>]*? y="(\d+)"[^>]* fg:x="(\d+)" fg:w="(\d+)"/g;
  const [all, ...boxes] = [...bytesOf(file).toString().matchAll(BOX)]
    .map(([, title, y, x, width]) => ({ title, y: Number(y), x: Number(x), width: Number(width) }))
    .sort((a, b) => a.y - b.y);
  return Array.from({ length: all.width }, (_, column) => ({
    frames: boxes.filter(({ x, width }) => x <= column && column < x + width).map(({ title }) => withoutFile(title)),
    weight: 1,
  }));
}
