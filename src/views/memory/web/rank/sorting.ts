// Sorting a million indices with a comparator takes seconds. These take tens of milliseconds.
import { type Blocks, type Capture, isAnonymous } from "./capture";

const DIGIT = 2 ** 16;

export function allIndices(count: number): Uint32Array {
  const indices = new Uint32Array(count);
  for (let i = 0; i < count; i++) indices[i] = i;
  return indices;
}

/** Stable. `keys[item]` is below `kinds`. The items of key k lie from `offsets[k]` to `offsets[k + 1]`. */
export function countingSort(items: Uint32Array, keys: Uint32Array, kinds: number) {
  const offsets = new Uint32Array(kinds + 1);
  for (let i = 0; i < items.length; i++) offsets[keys[items[i]] + 1]++;
  for (let key = 0; key < kinds; key++) offsets[key + 1] += offsets[key];
  const [sorted, next] = [new Uint32Array(items.length), offsets.slice()];
  for (let i = 0; i < items.length; i++) sorted[next[keys[items[i]]]++] = items[i];
  return { sorted, offsets };
}

/** The blocks, largest first, then by operator, then by start. Those that tell nothing of their holder come last. */
function orderBySize(capture: Capture): Uint32Array {
  const { size, op } = capture.blocks;
  const keys = new Uint32Array(op);
  let order = countingSort(allIndices(size.length), keys, capture.names.length).sorted;
  let largest = 0;
  for (let i = 0; i < size.length; i++) largest = Math.max(largest, size[i]);
  for (let weight = 1; weight <= largest; weight *= DIGIT) {
    for (let i = 0; i < size.length; i++) keys[i] = ~(size[i] / weight) & (DIGIT - 1);
    order = countingSort(order, keys, DIGIT).sorted;
  }
  if (capture.blocksBefore > 0) {
    for (let i = 0; i < size.length; i++) keys[i] = Number(isAnonymous(capture, i));
    order = countingSort(order, keys, 2).sorted;
  }
  return order;
}

export function gathered(values: Float64Array, indices: Uint32Array): Float64Array {
  const result = new Float64Array(indices.length);
  for (let i = 0; i < indices.length; i++) result[i] = values[indices[i]];
  return result;
}

/** Blocks in some order, with their columns in that order: reading those at random would miss the cache. */
export interface Ordered extends Omit<Blocks, "stack"> {
  order: Uint32Array;
}

export function earliestFirst({ blocks }: Capture): Ordered {
  return { ...blocks, order: allIndices(blocks.size.length) };
}

const bySize = new WeakMap<Capture, Ordered>();

export function largestFirst(capture: Capture): Ordered {
  let ordered = bySize.get(capture);
  if (!ordered) {
    const order = orderBySize(capture);
    const column = (name: keyof Blocks) => gathered(capture.blocks[name], order);
    ordered = { order, start: column("start"), end: column("end"), size: column("size"), op: column("op") };
    bySize.set(capture, ordered);
  }
  return ordered;
}
