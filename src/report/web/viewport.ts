import { clamp, firstIndex } from "./collections";

/** Nanoseconds since the page's origin. */
export interface Range {
  start: number;
  end: number;
}

const NARROWEST = 200; // ns across the whole plot
const GAP_SHARE = 0.03; // of the unfolded time, for one folded gap
const ALL_GAPS_SHARE = 0.2;

/**
 * Maps times to pixels. Long empty stretches can be folded to narrow bands, so that captures taken minutes or
 * years apart stand side by side. Zoom and pan work on "places": times after that folding.
 */
export class Viewport {
  width = 1;
  gaps: readonly Range[] = [];
  private gapLength = 0;
  private gapPlaces: number[] = [];
  private from = 0;
  private to = 1;

  constructor(private extent: Range) {
    this.reset();
  }

  foldGaps(gaps: readonly Range[]): void {
    this.keepingRange(() => {
      const kept = gaps.reduce(
        (sum, gap) => sum - (gap.end - gap.start),
        this.extent.end - this.extent.start,
      );
      this.gaps = gaps;
      this.gapLength = Math.max(1, kept * Math.min(GAP_SHARE, ALL_GAPS_SHARE / gaps.length));
      this.gapPlaces = [];
      gaps.forEach((gap, i) =>
        this.gapPlaces.push(
          i ? this.gapPlaces[i - 1] + this.gapLength + (gap.start - gaps[i - 1].end) : gap.start,
        ),
      );
    });
  }

  /** Shows all of something else. */
  setExtent(extent: Range): void {
    this.extent = extent;
    this.reset();
  }

  /** Lets the reader reach `range` too. */
  include(range: Range): void {
    const { start, end } = this.extent;
    if (range.start >= start && range.end <= end) return;
    this.keepingRange(() => {
      this.extent = { start: Math.min(start, range.start), end: Math.max(end, range.end) };
    });
  }

  get range(): Range {
    return { start: this.timeOf(this.from), end: this.timeOf(this.to) };
  }

  get isZoomed(): boolean {
    const whole = this.whole();
    return this.to - this.from < (whole.end - whole.start) * (1 - 1e-9);
  }

  /** Outside the folded gaps. */
  get timePerPixel(): number {
    return (this.to - this.from) / this.width;
  }

  x(time: number): number {
    return (this.placeOf(time) - this.from) / this.timePerPixel;
  }

  timeAt(x: number): number {
    return this.timeOf(this.from + x * this.timePerPixel);
  }

  reset(): void {
    const whole = this.whole();
    this.move(whole.start, whole.end - whole.start);
  }

  /** `margin` is the room on either side, as a share of the range. */
  show(range: Range, margin = 0): void {
    const [from, to] = [this.placeOf(range.start), this.placeOf(range.end)];
    const length = Math.max(NARROWEST, (to - from) * (1 + 2 * margin));
    this.move((from + to - length) / 2, length);
  }

  /** A factor above 1 zooms in. The time under `x` stays there. */
  zoom(factor: number, x = this.width / 2): void {
    const length = Math.max(NARROWEST, (this.to - this.from) / factor);
    this.move(this.from + x * this.timePerPixel - (x / this.width) * length, length);
  }

  pan(pixels: number): void {
    this.move(this.from + pixels * this.timePerPixel, this.to - this.from);
  }

  private keepingRange(change: () => void): void {
    const range = this.isZoomed ? this.range : null;
    change();
    if (range) this.show(range);
    else this.reset();
  }

  /** A little more than the extent, so that a hairline at either end is not lost in the frame. */
  private whole(): Range {
    const [start, end] = [this.placeOf(this.extent.start), this.placeOf(this.extent.end)];
    const margin = Math.max(NARROWEST / 2, (end - start) * 0.004);
    return { start: start - margin, end: end + margin };
  }

  private move(from: number, length: number): void {
    const whole = this.whole();
    const fitted = Math.min(length, whole.end - whole.start);
    this.from = clamp(from, whole.start, whole.end - fitted);
    // Years from the origin, a double cannot hold a difference of a few nanoseconds.
    this.to = this.from + Math.max(fitted, Math.abs(this.from) * 1e-13);
  }

  private placeOf(time: number): number {
    const { gaps } = this;
    if (gaps.length === 0 || time <= gaps[0].start) return time;
    const i = firstIndex(0, gaps.length, (index) => gaps[index].start >= time) - 1;
    const { start, end } = gaps[i];
    if (time >= end) return this.gapPlaces[i] + this.gapLength + (time - end);
    return this.gapPlaces[i] + (this.gapLength * (time - start)) / (end - start);
  }

  private timeOf(place: number): number {
    const i = firstIndex(0, this.gaps.length, (index) => this.gapPlaces[index] >= place) - 1;
    if (i < 0) return place;
    const { start, end } = this.gaps[i];
    const into = place - this.gapPlaces[i];
    return into >= this.gapLength
      ? end + (into - this.gapLength)
      : start + ((end - start) * into) / this.gapLength;
  }
}
