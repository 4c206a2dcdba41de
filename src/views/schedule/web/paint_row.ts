// Paints the ops and bubbles of one rank.
import { type Context, textWidth } from "@report/canvas";
import { clamp } from "@report/collections";
import { cssColor, INK, mix, parseColor, type Pixel, textColorOn } from "@report/color";
import type { Raster } from "@report/raster";
import type { Range } from "@report/viewport";
import { bubbleColor, PHASE_COLORS } from "./colors";
import { byPhase, kindOf, type Ops, type Rank } from "./data";
import type { Panel } from "./layout";
import { forEachBubble, type Mark, marksOf, opsDuring } from "./marks";
import type { Scene } from "./scene";

const FADE = 0.72;
const SMALLEST_NUMBER = 8;
const NARROWEST_DIGIT = 0.8; // of its natural width
const EDGE = parseColor(INK);

/** In device pixels. */
interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

interface Label {
  text: string;
  x: number;
  y: number;
  size: number;
  room: number;
  color: string;
}

interface Palette {
  byStyle: Pixel[];
  byKind: Pixel[];
  isFaded: boolean;
}

/** Boxes go to the raster at once. Their numbers wait until it is on the canvas. */
export class RowPainter {
  private readonly labels: Label[] = [];
  private readonly page: Pixel;
  private readonly ground: Pixel;
  private readonly range: Range;
  private readonly digitWidth: number;
  private readonly palettes = new Map<string[], Palette[]>();

  constructor(
    private readonly context: Context,
    private readonly raster: Raster,
    private readonly scene: Scene,
  ) {
    this.page = parseColor(scene.theme.page);
    this.ground = parseColor(bubbleColor(scene.schedule, scene.theme));
    this.range = scene.viewport.range;
    this.digitWidth = textWidth(context, "0") / 12;
  }

  /** `y` is the row's top, in CSS pixels. */
  paint({ run, iteration }: Panel, rank: Rank, ops: Ops, y: number): void {
    const { scale, layout, viewport, settings, lit } = this.scene;
    const gap = layout.rowHeight > 20 ? 2 : layout.rowHeight > 4 ? 1 : 0;
    const [top, bottom] = [y, y + layout.rowHeight - gap].map((edge) => Math.round(edge * scale));
    const row = { left: 0, right: 0, top, bottom };
    const [bright, faded] = this.palettesOf(run.colors);
    const showsBubbles = settings.coloring === "bubbles";
    const palette = lit !== null || showsBubbles ? faded : bright;
    this.fill(this.boxOf({ start: 0, end: iteration.time }, row), this.ground);
    const marks = marksOf(ops, this.range, viewport.timePerPixel / scale);
    for (const mark of marks) {
      const isSeveral = mark.count > 1 || ops.folds?.[mark.first] !== undefined;
      if (isSeveral) this.paintShares(mark, ops, this.boxOf(mark, row), palette);
      else if (ops.microBatch[mark.first] !== lit) this.paintOp(mark, ops, this.boxOf(mark, row), palette);
    }
    if (showsBubbles && ops.folds) this.paintFoldedBubbles(rank, marks, row);
    if (showsBubbles) this.paintBubbles(rank, ops, iteration.time, row);
    if (lit !== null) this.paintLit(marks, ops, row, bright);
  }

  writeNumbers(): void {
    const { context } = this;
    context.textAlign = "center";
    let [lastSize, lastColor] = [0, ""];
    for (const { text, x, y, size, room, color } of this.labels.sort((a, b) => a.size - b.size)) {
      if (size !== lastSize) context.font = `${(lastSize = size)}px system-ui, sans-serif`;
      if (color !== lastColor) context.fillStyle = lastColor = color;
      context.fillText(text, x, y, room);
    }
  }

  private palettesOf(colors: string[]): Palette[] {
    const { schedule, settings } = this.scene;
    const fade = (css: string) =>
      settings.coloring === "bubbles" ? this.ground : mix(parseColor(css), this.page, FADE);
    const known = this.palettes.get(colors) ?? [
      { byStyle: colors.map(parseColor), byKind: schedule.kindColors.map(parseColor), isFaded: false },
      { byStyle: colors.map(fade), byKind: schedule.kindColors.map(fade), isFaded: true },
    ];
    this.palettes.set(colors, known);
    return known;
  }

  /** At least `least` pixels wide, so that the shortest op shows. */
  private boxOf({ start, end }: Range, { top, bottom }: Box, least = 1): Box {
    const { viewport, scale } = this.scene;
    const left = Math.round(viewport.x(start) * scale);
    const right = Math.max(left + least, Math.round(viewport.x(end) * scale));
    return {
      left: clamp(left, 0, this.raster.width),
      right: clamp(right, 0, this.raster.width),
      top,
      bottom,
    };
  }

  private fill({ left, right, top, bottom }: Box, color: Pixel): void {
    this.raster.fill(left, right, top, bottom, color);
  }

  /** From the bottom up. What is left at the top is the share of the bubbles. */
  private paintShares(mark: Mark, ops: Ops, box: Box, { byKind }: Palette): void {
    const work = mark.work[0] + mark.work[1] + mark.work[2];
    if (mark.level === "lower") box.top = (box.top + box.bottom) >> 1;
    if (work === 0) {
      this.fill(box, byKind[kindOf(ops.style[mark.first])]);
      return;
    }
    const height = ((box.bottom - box.top) * mark.busy) / (mark.end - mark.start);
    let edge = box.bottom;
    mark.work.forEach((part, kind) => {
      if (part === 0) return;
      const bottom = Math.round(edge);
      edge -= (height * part) / work;
      this.raster.fill(box.left, box.right, Math.min(Math.round(edge), bottom - 1), bottom, byKind[kind]);
    });
  }

  private paintOp(
    { first, level }: Pick<Mark, "first" | "level">,
    ops: Ops,
    box: Box,
    palette: Palette,
  ): void {
    const color = palette.byStyle[ops.style[first]];
    const middle = (box.top + box.bottom) >> 1;
    if (level === "lower") box.top = middle;
    this.fill(box, color);
    if (box.right - box.left < 5) return;
    // A darker edge tells neighbours apart. A gap would pass for a bubble.
    this.fill({ ...box, left: box.right - 1 }, mix(color, EDGE, palette.isFaded ? 0.15 : 0.55));
    if (level === "upper") box.bottom = middle;
    if (ops.microBatch[first] < 0) return;
    const { scale, theme } = this.scene;
    const text = String(ops.microBatch[first]);
    const [width, height] = [(box.right - box.left - 1) / scale, (box.bottom - box.top) / scale];
    // One digit gets the room of two, or only the first ten micro-batches would have numbers.
    const digits = Math.max(2, text.length);
    const size = Math.floor(
      Math.min(12, height * 0.85, width / (digits * this.digitWidth * NARROWEST_DIGIT)),
    );
    if (size < SMALLEST_NUMBER) return;
    const ink = palette.isFaded ? cssColor(mix(color, parseColor(theme.text), 0.5)) : textColorOn(color);
    const [x, y] = [box.left / scale + width / 2, box.top / scale + height / 2 + 0.5];
    this.labels.push({ text, x, y, size, room: width - 1, color: ink });
  }

  /** Of the bubbles within a fold, only their share is known. */
  private paintFoldedBubbles(rank: Rank, marks: Mark[], row: Box): void {
    const colors = PHASE_COLORS.map(parseColor);
    for (const mark of marks.filter(({ start, end, busy }) => busy < end - start)) {
      const bottom = row.top + Math.round((row.bottom - row.top) * (1 - mark.busy / (mark.end - mark.start)));
      byPhase(rank, mark).forEach((part, phase) => {
        if (part.end > part.start) this.fill(this.boxOf(part, { ...row, bottom }), colors[phase]);
      });
    }
  }

  /** Bubbles narrower than a pixel add up to a share of its column's height. */
  private paintBubbles(rank: Rank, ops: Ops, until: number, row: Box): void {
    const { viewport, scale } = this.scene;
    const colors = PHASE_COLORS.map(parseColor);
    let [column, share] = [-1, 0];
    forEachBubble(ops, this.range, until, (bubble) => {
      byPhase(rank, bubble).forEach((part, phase) => {
        const width = ((part.end - part.start) / viewport.timePerPixel) * scale;
        if (width <= 0) return;
        const box = this.boxOf(part, row);
        [column, share] = [box.left, width + (box.left === column ? share : 0)];
        box.bottom = box.top + Math.round((box.bottom - box.top) * Math.min(1, share));
        this.fill(box, colors[phase]);
      });
    });
  }

  /** On top of all else, and wide enough to follow even where ops are folded. */
  private paintLit(marks: Mark[], ops: Ops, row: Box, palette: Palette): void {
    const [from, to] = opsDuring(ops, this.range);
    for (let first = from, at = 0; first < to; first++) {
      if (ops.microBatch[first] !== this.scene.lit) continue;
      while (marks[at].first + marks[at].count <= first) at++;
      const level = marks[at].count > 1 ? "whole" : marks[at].level;
      const box = this.boxOf(
        { start: ops.start[first], end: ops.end[first] },
        row,
        Math.round(2 * this.scene.scale),
      );
      if (level === "upper") box.bottom = (box.top + box.bottom) >> 1;
      this.paintOp({ first, level: level === "lower" ? level : "whole" }, ops, box, palette);
    }
  }
}
