import { unitOf } from "@report/bytes";
import type { Context } from "@report/canvas";
import { decimalsFor } from "@report/format";
import type { Theme } from "@report/theme";
import { niceStep } from "@report/ticks";

const TICK_ROOM = 26;

/** Maps sizes from `least` to `most` onto a plot's height, upwards. */
export class ByteAxis {
  constructor(
    readonly least: number,
    readonly most: number,
    readonly height: number,
  ) {}

  y(size: number): number {
    return (this.height * (this.most - size)) / Math.max(1, this.most - this.least);
  }

  /** Grid lines from x = 0 to `width`, with their labels to the left. */
  draw(context: Context, width: number, theme: Theme): void {
    const [unit, name] = unitOf(this.most);
    const step = niceStep(Math.max(1, ((this.most - this.least) * TICK_ROOM) / this.height) / unit);
    const decimals = decimalsFor(unit, step * unit);
    const first = Math.ceil(this.least / unit / step);
    context.textAlign = "right";
    for (let i = 0; i <= this.height / TICK_ROOM && (first + i) * step * unit <= this.most; i++) {
      const value = (first + i) * step;
      const y = Math.min(this.height - 1, Math.round(this.y(value * unit)));
      context.fillStyle = theme.grid;
      context.fillRect(0, y, width, 1);
      context.fillStyle = theme.muted;
      context.fillText(value ? `${value.toFixed(decimals)} ${name}` : "0", -8, Math.min(y, this.height - 6));
    }
    context.textAlign = "left";
  }
}
