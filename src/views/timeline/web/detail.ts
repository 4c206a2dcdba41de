// A capture's single events, as ../outputs/html_detail.cpp writes them, decoded when first needed.
import { ByteReader, readBlock } from "@report/blocks";
import { firstIndex } from "@report/collections";
import type { Range } from "@report/viewport";
import type { Capture } from "./run";

export enum WorkKind {
  Compute,
  Comm,
  Copy,
  Annotation,
}

export enum LaneType {
  Activity,
  Stream,
  Thread,
}

export const NO_NAME = -1;

/** One column per field, for all lanes of a capture. */
export interface Items {
  start: Float64Array;
  length: Float64Array;
  /** The latest end so far in the lane. Unlike the ends, it is sorted even when items overlap. */
  reach: Float64Array;
  /** How much of its length a folded item's events cover. */
  busy: Float64Array;
  count: Uint32Array;
  /** An index into `Run.names`, or NO_NAME. */
  name: Int32Array;
  kind: Uint8Array;
}

export interface Lane {
  type: LaneType;
  group: number;
  depth: number;
  label: string;
  capture: Capture;
  items: Items;
  /** Its items are those in [first, last). */
  first: number;
  last: number;
}

/** The indices [from, to) that hold all of the lane's items that touch `range`. */
export function itemsIn({ items, first, last }: Lane, range: Range): [number, number] {
  const from = firstIndex(first, last, (i) => items.reach[i] >= range.start);
  return [from, firstIndex(from, last, (i) => items.start[i] > range.end)];
}

export function itemRange({ items }: Lane, item: number): Range {
  return { start: items.start[item], end: items.start[item] + items.length[item] };
}

export function itemKind({ items }: Lane, item: number): WorkKind {
  return items.kind[item];
}

interface Head {
  origin: number;
  names: number[];
}

function readHead(reader: ByteReader): Head {
  const origin = (reader.number() ? -1 : 1) * reader.number();
  return { origin, names: Array.from({ length: reader.number() }, () => reader.number()) };
}

function allocateItems(count: number): Items {
  const buffer = new ArrayBuffer(41 * count); // one allocation, for there can be 50,000 small captures
  return {
    start: new Float64Array(buffer, 0, count),
    length: new Float64Array(buffer, 8 * count, count),
    reach: new Float64Array(buffer, 16 * count, count),
    busy: new Float64Array(buffer, 24 * count, count),
    count: new Uint32Array(buffer, 32 * count, count),
    name: new Int32Array(buffer, 36 * count, count),
    kind: new Uint8Array(buffer, 40 * count, count),
  };
}

function readItems(
  reader: ByteReader,
  times: ByteReader,
  { items, first, last }: Lane,
  { origin, names }: Head,
): void {
  let [offset, reach] = [0, -Infinity];
  for (let i = first; i < last; i++) {
    offset += times.number();
    const length = times.number();
    const tag = reader.number();
    const isFolded = (tag & 4) !== 0;
    items.start[i] = origin + offset;
    items.length[i] = length;
    items.reach[i] = reach = Math.max(reach, items.start[i] + length);
    items.kind[i] = tag & 3;
    items.name[i] = tag < 8 ? NO_NAME : names[(tag >>> 3) - 1];
    items.count[i] = isFolded ? reader.number() : 1;
    items.busy[i] = isFolded ? reader.number() : length;
  }
}

function readLanes(block: Uint8Array, timesBlock: Uint8Array, capture: Capture): Lane[] {
  const reader = new ByteReader(block, capture.offset);
  const head = readHead(reader);
  const times = new ByteReader(timesBlock, reader.number());
  let total = 0;
  const heads = Array.from({ length: reader.number() }, () => ({
    type: reader.number(),
    group: reader.number(),
    depth: reader.number(),
    first: total,
    last: (total += reader.number()),
    label: reader.text(),
  }));
  const items = allocateItems(total);
  const lanes = heads.map(({ type, group, depth, first, last, label }) => ({
    type,
    group,
    depth,
    first,
    last,
    label,
    capture,
    items,
  }));
  for (const lane of lanes) readItems(reader, times, lane, head);
  return lanes;
}

export class DetailStore {
  private readonly blocks = new Map<string, Promise<Uint8Array>>();
  private readonly decoded = new Map<Capture, Lane[]>();
  private readonly awaited = new Set<Capture>();

  /** `arrived` is called when lanes that `lanesIfReady` lacked are there. */
  constructor(private readonly arrived: () => void) {}

  get isBusy(): boolean {
    return this.awaited.size > 0;
  }

  async lanes(capture: Capture): Promise<Lane[]> {
    if (capture.block === 0) return [];
    const [block, times] = await Promise.all([this.block(capture), this.block(capture, ".times")]);
    const lanes = this.decoded.get(capture) ?? readLanes(block, times, capture);
    this.decoded.set(capture, lanes);
    return lanes;
  }

  /** For drawing, which cannot wait: starts decoding what is missing. */
  lanesIfReady(capture: Capture): Lane[] | undefined {
    const lanes = capture.block === 0 ? [] : this.decoded.get(capture);
    if (!lanes && !this.awaited.has(capture)) {
      this.awaited.add(capture);
      void this.lanes(capture).then(() => {
        this.awaited.delete(capture);
        this.arrived();
      });
    }
    return lanes;
  }

  /** The names that occur in a capture, without decoding its items. */
  async names(capture: Capture): Promise<number[]> {
    return capture.block === 0
      ? []
      : readHead(new ByteReader(await this.block(capture), capture.offset)).names;
  }

  private block(capture: Capture, ending = ""): Promise<Uint8Array> {
    const name = `detail.${capture.block}${ending}`;
    const block = this.blocks.get(name) ?? readBlock(name);
    this.blocks.set(name, block);
    return block;
  }
}
