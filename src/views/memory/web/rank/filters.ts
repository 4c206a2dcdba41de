import { parseBytes } from "@report/bytes";
import type { Capture } from "./capture";
import { searchTest } from "./search";
import type { Settings } from "./settings";

function lifetimeTest(capture: Capture, { lifetime, moment }: Settings): (block: number) => boolean {
  const { start, end } = capture.blocks;
  const time = moment ?? capture.peakTime;
  const leaked = new Set(lifetime === "leaked" ? capture.leaked : []);
  return {
    all: () => true,
    moment: (block: number) => start[block] <= time && time < end[block],
    kept: (block: number) => end[block] === Infinity && block >= capture.blocksBefore,
    before: (block: number) => block < capture.blocksBefore,
    leaked: (block: number) => leaked.has(block),
  }[lifetime];
}

/** 1 for each block that passes all filters. A size that cannot be read filters nothing. */
export function passingBlocks(capture: Capture, settings: Settings): Uint8Array {
  const { start, size, op, stack } = capture.blocks;
  const [hasName, hasLifetime] = [searchTest(capture, settings.query), lifetimeTest(capture, settings)];
  const [least, most] = [parseBytes(settings.least), parseBytes(settings.most)];
  const { start: from, end: to } = settings.allocatedIn ?? { start: -Infinity, end: Infinity };
  const passes = new Uint8Array(size.length);
  for (let i = 0; i < passes.length; i++) {
    if (size[i] < least || size[i] > most || start[i] < from || start[i] > to) continue;
    if ((settings.op ?? op[i]) !== op[i] || (settings.stack ?? stack[i]) !== stack[i]) continue;
    if (hasLifetime(i) && hasName(i)) passes[i] = 1;
  }
  return passes;
}

/** Changes whenever the rows must be laid out again. */
export function layoutKey(settings: Settings): string {
  const moment = settings.lifetime === "moment" ? settings.moment : null;
  return JSON.stringify({ ...settings, moment, scale: null, block: null });
}
