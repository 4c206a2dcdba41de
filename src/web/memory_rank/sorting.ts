// Sorting a million indices with a comparator takes seconds. These take tens of milliseconds.
import type { Capture } from "./capture";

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

const orders = new WeakMap<Capture, Uint32Array>();

/** The blocks, largest first, then by operator, then by start. */
export function largestFirst(capture: Capture): Uint32Array {
  const known = orders.get(capture);
  if (known) return known;
  const { size, op } = capture.blocks;
  const keys = new Uint32Array(op);
  let order = countingSort(allIndices(size.length), keys, capture.names.length).sorted;
  let largest = 0;
  for (let i = 0; i < size.length; i++) largest = Math.max(largest, size[i]);
  for (let weight = 1; weight <= largest; weight *= DIGIT) {
    for (let i = 0; i < size.length; i++) keys[i] = ~(size[i] / weight) & (DIGIT - 1);
    order = countingSort(order, keys, DIGIT).sorted;
  }
  orders.set(capture, order);
  return order;
}
