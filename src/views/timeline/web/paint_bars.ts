// Spans as pixels. Every span gets at least one pixel each way.
import { blend, parseColor, type Pixel, textColorOn } from "@report/color";
import { duration } from "@report/format";
import { LineBlender, type Raster } from "@report/raster";
import type { Range } from "@report/viewport";
import { Activity, type Placement } from "./activity";
import { type BarColors, barColors } from "./colors";
import { spansIn, type Track } from "./groups";
import type { Row } from "./layout";
import type { Span, Stage } from "./run";
import type { Scene } from "./scene";

/** Text to write over the pixels, in CSS pixels of the plot. */
export interface Caption {
  text: string;
  /** Follows the text if there is room for both. */
  suffix: string;
  x: number;
  y: number;
  room: number;
  /** The colour already names the stage, so a narrow bar shows the suffix instead of a cut text. */
  isNamedByColor?: boolean;
  color: string;
}

export const NARROWEST_CAPTION = 40;

// Heights of a row, in CSS pixels, from which it has:
const EXACT_ACTIVITY = 4; // few enough neighbours to decode all their captures
const STACKED_ACTIVITY = 9; // its shares stacked; below, they are blended into one colour
const CAPTIONED = 28;

const CAPTION_HEIGHT = 16;
const NARROWEST_RUN = 3; // of one colour in a thin bar

/** The whole pixels of [from, to): at least one, and one fewer where a neighbour could otherwise look fused. */
export function wholePixels(from: number, to: number, limit: number): { left: number; right: number } {
  const left = Math.max(0, Math.min(limit - 1, from + 0.5)) | 0;
  const end = to + (to - from >= 4 ? -0.5 : 0.5);
  return { left, right: Math.max(left + 1, Math.min(limit, end)) | 0 };
}

/** The columns of a bar in which its device was recorded. */
function recordedPart(span: Span, place: Placement): Placement {
  if (!span.hasDeviceData) return { ...place, right: place.left };
  if (span.unrecordedHead + span.unrecordedTail === 0) return place;
  const column = (time: number) =>
    Math.max(place.left, Math.min(place.right, Math.round(place.origin + time * place.columnsPerNano)));
  const right = span.unrecordedTail > 0 ? column(span.length - span.unrecordedTail) : place.right;
  return { ...place, left: Math.min(right, span.unrecordedHead > 0 ? column(span.unrecordedHead) : place.left), right };
}

export class BarPainter {
  private readonly activity: Activity;
  private readonly blender: LineBlender;
  private readonly range: Range;
  private readonly colors = new Map<Stage, { full: BarColors; dim: BarColors }>();

  constructor(
    private readonly scene: Scene,
    private readonly raster: Raster,
    private readonly captions: Caption[],
  ) {
    this.activity = new Activity(scene.run, scene.store, raster.width);
    this.blender = new LineBlender(raster);
    this.range = scene.viewport.range;
    const { run, theme } = scene;
    for (const stage of run.stages) {
      const [full, dim] = [false, true].map((isDimmed) => barColors(run, stage.color, theme, isDimmed));
      this.colors.set(stage, { full, dim });
    }
  }

  paintRow(row: Row, track: Track): void {
    const { scroll, scale } = this.scene;
    const gap = row.height >= CAPTIONED ? 4 : row.height >= 14 ? 2 : row.height >= 4 ? 1 : 0;
    const top = Math.floor((row.top + gap / 2 - scroll) * scale);
    const bottom = Math.max(top + 1, Math.floor((row.top + row.height - gap / 2 - scroll) * scale));
    const isThin = row.height < STACKED_ACTIVITY;
    if (isThin) this.blender.beginRow(top, bottom);
    if (!row.group.stage && track === row.group.tracks[0]) this.paintOutsideWork(row, top, bottom, isThin);
    for (const span of spansIn(track, this.range)) {
      const place = this.place(span.start, span.length);
      const colors = this.colorsOf(span);
      if (isThin) this.paintThinBar(span, place, top, row.height, colors);
      else this.paintBar(span, place, top, bottom, row.height, colors);
    }
  }

  finish(): void {
    this.blender.flush();
  }

  private paintOutsideWork({ group }: Row, top: number, bottom: number, isThin: boolean): void {
    const { outside, outsideHeight } = this.scene.run.activityStyle;
    const from = bottom - Math.ceil(outsideHeight * (bottom - top));
    for (const { start, end } of spansIn(group.worker.outsideWork, this.range)) {
      const { left, right } = this.place(start, end - start);
      if (isThin) this.blender.add(left, right, parseColor(outside));
      else this.raster.fill(left, right, from, bottom, parseColor(outside));
    }
  }

  private paintThinBar(span: Span, place: Placement, top: number, height: number, colors: BarColors): void {
    const known = recordedPart(span, place);
    this.blendHatch(place.left, known.left, top, colors);
    this.blendHatch(known.right, place.right, top, colors);
    if (known.left === known.right) return;
    if (height >= EXACT_ACTIVITY && this.activity.fillExactly(span, known)) this.blendColumns(known, colors);
    else this.blendSlices(span, known, colors);
  }

  private place(start: number, length: number): Placement {
    const { viewport, scale } = this.scene;
    const origin = viewport.x(start) * scale;
    const columnsPerNano = scale / viewport.timePerPixel;
    const { left, right } = wholePixels(origin, origin + length * columnsPerNano, this.raster.width);
    return { origin, columnsPerNano, left, right };
  }

  private colorsOf(span: Span): BarColors {
    const { run, matches, theme } = this.scene;
    const colors = this.colors.get(span.stage);
    return (
      (matches && !matches.spans.has(span) ? colors?.dim : colors?.full) ??
      barColors(run, span.stage.color, theme)
    );
  }

  private paintBar(
    span: Span,
    place: Placement,
    top: number,
    bottom: number,
    height: number,
    colors: BarColors,
  ) {
    const { scale } = this.scene;
    const hasCaption = height >= CAPTIONED || (height >= 20 && !span.hasDeviceData);
    // Without a caption, a thin band still tells the stage of a bar that is all idle or all communication.
    const band = top + Math.round((hasCaption ? CAPTION_HEIGHT : 2) * scale);
    this.raster.fill(place.left, place.right, top, band, colors.compute);
    const known = recordedPart(span, place);
    if (known.left < known.right) this.stack(span, known, band, bottom, colors);
    this.hatch(place.left, known.left, band, bottom, colors);
    this.hatch(known.right, place.right, band, bottom, colors);
    const room = (place.right - place.left) / scale;
    if (!hasCaption || room < NARROWEST_CAPTION) return;
    this.captions.push({
      text: span.stage === this.scene.run.stepRange ? span.role : span.stage.name,
      suffix: duration(span.length),
      x: place.left / scale,
      y: top / scale + CAPTION_HEIGHT / 2,
      room,
      isNamedByColor: true,
      color: textColorOn(colors.compute),
    });
  }

  /** From the bottom: compute, communication, copies, and idle on top. */
  private stack(span: Span, place: Placement, top: number, bottom: number, colors: BarColors): void {
    this.activity.fill(span, place, true);
    const { left, right } = place;
    const { compute, comm, copy } = this.activity;
    const { pixels, width, height } = this.raster;
    for (let y = Math.max(0, top); y < Math.min(height, bottom); y++) {
      const level = (bottom - y - 0.5) / (bottom - top);
      for (let x = left, at = y * width + left; x < right; x++, at++) {
        const above = level - compute[x];
        if (above < 0) pixels[at] = colors.compute;
        else if (above < comm[x]) pixels[at] = colors.comm;
        else pixels[at] = above < comm[x] + copy[x] ? colors.copy : colors.idle;
      }
    }
  }

  private hatch(left: number, right: number, top: number, bottom: number, colors: BarColors): void {
    const { pixels, width, height } = this.raster;
    for (let y = Math.max(0, top); y < Math.min(height, bottom); y++) {
      for (let x = left; x < right; x++) pixels[y * width + x] = this.hatchColor(x, y, colors);
    }
  }

  private hatchColor(x: number, y: number, colors: BarColors): Pixel {
    return ((x + y) / this.scene.scale) & 4 ? colors.stripe : colors.compute;
  }

  private blendHatch(left: number, right: number, y: number, colors: BarColors): void {
    for (let x = left; x < right; x++) this.blender.add(x, x + 1, this.hatchColor(x, y, colors));
  }

  private blendColumns({ left, right }: Placement, colors: BarColors): void {
    const { compute, comm, copy } = this.activity;
    for (let x = left; x < right; x++) {
      const weight = 256 / Math.max(1, compute[x] + comm[x] + copy[x]);
      this.blender.add(
        x,
        x + 1,
        shade(colors, (compute[x] * weight) | 0, (comm[x] * weight) | 0, (copy[x] * weight) | 0),
      );
    }
  }

  /** The hot loop of a thousand ranks: one colour for each run of slices, not for each pixel. */
  private blendSlices(
    span: Span,
    { origin, columnsPerNano, left, right }: Placement,
    colors: BarColors,
  ): void {
    const bytes = this.scene.run.activity;
    const { slices, firstSlice } = span;
    const sliceWidth = (span.length * columnsPerNano) / slices;
    // A dot has no room for activity, and is easiest to see in its stage's colour.
    if (slices === 0 || span.length * columnsPerNano < 2) {
      this.blender.add(left, right, colors.compute);
      return;
    }
    const perRun = Math.min(slices, Math.ceil((NARROWEST_RUN * this.scene.scale) / sliceWidth)) | 0;
    const runsLeftOfView = origin < 0 ? Math.floor(-origin / sliceWidth / perRun) : 0;
    let from = Math.min(slices - 1, perRun * runsLeftOfView) | 0;
    let at = 3 * (firstSlice + from);
    for (let x = left; x < right;) {
      const to = from + perRun < slices ? from + perRun : slices;
      let compute = 0;
      let comm = 0;
      let copy = 0;
      for (const end = 3 * (firstSlice + to); at < end; at += 3) {
        compute += bytes[at];
        comm += bytes[at + 1];
        copy += bytes[at + 2];
      }
      const weight = 256.001 / 255 / (to - from);
      const edge = origin + to * sliceWidth + 0.5;
      const next = to === slices || edge > right ? right : edge < x ? x : edge | 0;
      this.blender.add(
        x,
        next,
        shade(colors, (compute * weight) | 0, (comm * weight) | 0, (copy * weight) | 0),
      );
      x = next;
      from = to;
    }
  }
}

/** Shares are whole 256ths. Rounding can leave their sum above that, and then compute gives way. */
function shade(colors: BarColors, compute: number, comm: number, copy: number): Pixel {
  const excess = compute + comm + copy - 256;
  return blend(
    colors.compute,
    colors.comm,
    colors.copy,
    colors.thinIdle,
    excess > 0 ? compute - excess : compute,
    comm,
    copy,
  );
}
