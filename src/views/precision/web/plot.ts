// Where an op stands in the chart: its position across, and its measure up a logarithmic axis.
import { clamp } from "@report/collections";
import { Viewport } from "@report/viewport";
import type { Detail, Dump, Measure, Op, Status } from "./data";
import { isOneSided } from "./words";

export const LEFT = 84;
export const HEIGHT = 290;
/** Three strips hold what a logarithmic axis cannot. */
export const STRIPS = { nonFinite: 30, zero: HEIGHT - 50, oneSided: HEIGHT - 32 };
export const [TOP, BOTTOM, AXIS] = [50, HEIGHT - 68, HEIGHT - 20];
/** The viewport's units, of which it shows at least 200: so the closest zoom is ten ops. */
const UNITS_PER_OP = 20;
/** Smaller values stand on the lowest line, so that a few of them cannot flatten the rest. */
export const LOWEST_POWER = -8;

export class Plot {
  readonly viewport: Viewport;
  /** The powers of ten at the ends of the axis. */
  decades: [number, number] = [0, 1];
  measure: Measure = "magnitude";

  constructor(
    readonly dump: Dump,
    readonly detail: Detail,
  ) {
    this.viewport = new Viewport({ start: 0, end: dump.ops * UNITS_PER_OP });
  }

  setMeasure(measure: Measure): void {
    this.measure = measure;
    const { ops, bins } = this.detail;
    const values = [...ops.map((op) => op[measure] ?? 0), ...bins.flatMap((bin) => bin[measure] ?? [])];
    const powers = values.filter((value) => value > 0).map((value) => Math.min(308, Math.log10(value)));
    // The axis of errors always includes the limits, so that a rounding error of 1e-7 does not fill the chart.
    const high = Math.ceil(powers.reduce((most, power) => Math.max(most, power), 0));
    const low = Math.floor(
      powers.reduce((least, power) => Math.min(least, power), measure === "error" ? -3 : -1),
    );
    this.decades = [Math.max(low, LOWEST_POWER), high];
  }

  /** From the plot's left edge. Op `i` covers i - 0.5 to i + 0.5. */
  x(index: number): number {
    return this.viewport.x((index + 0.5) * UNITS_PER_OP);
  }

  indexAt(x: number): number {
    return this.viewport.timeAt(x) / UNITS_PER_OP - 0.5;
  }

  show(first: number, last: number): void {
    this.viewport.show({ start: first * UNITS_PER_OP, end: (last + 1) * UNITS_PER_OP });
  }

  /** The ops at the left and the right edge, with fractions. Empty for the whole dump. */
  get zoom(): number[] {
    const { isZoomed, range } = this.viewport;
    return isZoomed ? [range.start, range.end].map((unit) => Number((unit / UNITS_PER_OP).toFixed(2))) : [];
  }

  setZoom([start, end]: number[]): void {
    if (Number.isFinite(end - start) && start < end) this.show(start, end - 1);
  }

  /** Whether it had to pan for that. */
  bringIntoView(op: Op): boolean {
    if (this.isInView(op)) return false;
    this.viewport.pan(this.x(op.index) - this.viewport.width / 2);
    return true;
  }

  isInView(op: Op): boolean {
    const x = this.x(op.index);
    return x >= 0 && x <= this.viewport.width;
  }

  y(value: number): number {
    if (value === 0) return STRIPS.zero;
    const [low, high] = this.decades;
    return BOTTOM - (BOTTOM - TOP) * clamp((Math.log10(value) - low) / (high - low), 0, 1);
  }

  stripOf(status: Status): number | null {
    if (status === "non_finite") return STRIPS.nonFinite;
    return isOneSided(status) ? STRIPS.oneSided : null;
  }

  /** Null for a sound op without the measure, such as one that returns no tensor. */
  yOf(op: Op): number | null {
    const value = op[this.measure];
    return this.stripOf(op.status) ?? (value !== null ? this.y(value) : op.reason ? STRIPS.zero : null);
  }

  /** The listed op nearest to a point, within a finger's width. */
  opAt(x: number, y: number): Op | undefined {
    let [nearest, least]: [Op | undefined, number] = [undefined, 12];
    for (const op of this.detail.ops) {
      const distance = Math.hypot(this.x(op.index) - x, (this.yOf(op) ?? Infinity) - y) - (op.reason ? 2 : 0);
      if (distance < least) [nearest, least] = [op, distance];
    }
    return nearest;
  }
}
