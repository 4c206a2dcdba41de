// A column per rank: its peak allocated in front of its peak reserved.
import { bytes } from "@report/bytes";
import { type Context, fitText, prepareCanvas, textWidth } from "@report/canvas";
import { largest } from "@report/collections";
import { type Content, element } from "@report/dom";
import { counted, percent, shortened } from "@report/format";
import { onFragmentChange, readFragment, writeFragment } from "@report/fragment";
import { currentTheme, onThemeChange, withTheme } from "@report/theme";
import { Tooltip, tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import { ByteAxis } from "./byte_axis";
import { memoryColors } from "./colors";
import { captureUrl } from "./links";
import { keyItems } from "./parts";
import { highestPeak, type Peak, peakNames, type Run } from "./run";
import { captureName, pageName } from "./words";

const LEFT = 72;
const TOP = 8;
const PLOT_HEIGHT = 190;
const LABELS_HEIGHT = 48;
const WIDEST_COLUMN = 120;

/** Ranks share a column when there are more of them than pixels. It shows their highest levels. */
interface RankColumn {
  peak: Peak;
  reserved: number;
  ranks: number;
  /** What the findings say about its ranks. */
  tag: string;
}

function columnsOf(peaks: Peak[], width: number, tags: Run["tags"]): RankColumn[] {
  const each = Math.ceil(peaks.length / Math.max(1, width));
  return Array.from({ length: Math.ceil(peaks.length / each) }, (_, i) => {
    const own = peaks.slice(i * each, (i + 1) * each);
    const peak = largest(own, ({ allocated }) => allocated) ?? own[0];
    const tag = own.flatMap(({ capture }) => tags.get(capture.page.worker) ?? []).join(", ");
    return { peak, reserved: Math.max(...own.map(({ reserved }) => reserved)), ranks: own.length, tag };
  });
}

function labelLines({ peak }: RankColumn): string[] {
  const { rank, replica, worker } = peak.capture.page;
  return rank === null || replica === null ? [worker] : [`rank ${rank}`, `replica ${replica}`];
}

function drawColumns(context: Context, columns: RankColumn[], pitch: number, axis: ByteAxis): void {
  const theme = currentTheme();
  const colors = memoryColors(theme);
  const gap = pitch >= 4 ? Math.max(1, Math.round(pitch * 0.16)) : 0;
  const widest = Math.max(...columns.flatMap(labelLines).map((line) => textWidth(context, line)));
  const labelStride = 2 ** Math.max(0, Math.ceil(Math.log2((widest + 10) / pitch)));
  columns.forEach((column, i) => {
    const { peak, reserved, tag } = column;
    const [left, right] = [Math.round(i * pitch) + gap, Math.round((i + 1) * pitch)];
    const fill = (color: string, top: number, bottom = PLOT_HEIGHT) => {
      context.fillStyle = color;
      context.fillRect(left, top, right - left, bottom - top);
    };
    fill(colors.reservedFill, Math.round(axis.y(reserved)));
    fill(colors.allocated, Math.min(PLOT_HEIGHT - 1, Math.round(axis.y(peak.allocated))));
    if (tag) fill(theme.loss, PLOT_HEIGHT + 1, PLOT_HEIGHT + 4);
    const { capacity } = peak.capture;
    if (capacity !== null)
      fill(theme.loss, Math.round(axis.y(capacity)) - 1, Math.round(axis.y(capacity)) + 1);
    const centred = (text: string) => (left + right - textWidth(context, text)) / 2;
    const value = bytes(peak.allocated);
    if (centred(value) > left && axis.y(peak.allocated) < PLOT_HEIGHT - 20) {
      context.fillStyle = theme.page;
      context.fillText(value, centred(value), axis.y(peak.allocated) + 11);
    }
    if (i % labelStride !== 0 || (left + right + widest) / 2 > columns.length * pitch + 8) return;
    context.fillStyle = tag ? theme.loss : theme.muted;
    const lines = [...labelLines(column), ...(tag ? [fitText(context, tag, pitch * labelStride)] : [])];
    lines.forEach((line, row) => context.fillText(line, centred(line), PLOT_HEIGHT + 12 + 14 * row));
  });
}

function columnTooltip({ peak: { capture, allocated }, reserved, ranks, tag }: RankColumn): Content[] {
  const { capacity, room } = capture;
  const taken = capacity && room !== null ? `, ${percent(reserved || allocated, capacity)} taken` : "";
  return [
    tooltipTitle(pageName(capture.page)),
    tooltipNote(captureName(capture) + (ranks > 1 ? `; the highest of ${counted(ranks, "rank")} here` : "")),
    tooltipTable([
      ...(tag ? [["Finding", tag]] : []),
      ["Peak allocated", bytes(allocated)],
      ...(reserved ? [["Peak reserved", bytes(reserved)]] : []),
      ...(capacity ? [["Device", bytes(capacity) + taken]] : []),
    ]),
    tooltipNote("Click to open its page."),
  ];
}

export class RankChart {
  private readonly canvas = element("canvas", { role: "img", "aria-label": "Peak memory of each rank" });
  private readonly key = element("div", { class: "key" });
  private readonly choice = element("select", { "aria-label": "Stage", title: "Stage" });
  private readonly frame = element("div", { class: "chart", "aria-busy": "false" }, this.canvas);
  readonly node = element(
    "section",
    { "aria-label": "Peaks by rank" },
    element("div", { class: "chart-head" }, element("h2", {}, "Peaks by rank"), this.choice, this.key),
    this.frame,
  );
  private readonly names: string[];
  private columns: RankColumn[] = [];
  private pitch = 1;

  constructor(private readonly run: Run) {
    this.names = peakNames(run);
    const labels = ["All stages", ...this.names.map((name) => shortened(name, 60))];
    this.choice.append(...labels.map((label) => element("option", {}, label)));
    this.choice.hidden = this.names.length < 2;
    this.choice.addEventListener("change", () => {
      const index = this.choice.selectedIndex;
      writeFragment({ stage: index ? [this.names[index - 1]] : [] });
      this.draw();
    });
    const draw = () => this.draw();
    addEventListener("resize", draw);
    onThemeChange(draw);
    onFragmentChange((key) => key === "stage", draw);
    this.followPointer();
  }

  draw(): void {
    const theme = currentTheme();
    const { stage } = this;
    this.choice.selectedIndex = stage === undefined ? 0 : 1 + this.names.indexOf(stage);
    const peaks = this.run.workers.flatMap((worker) =>
      stage === undefined ? highestPeak(worker) : (worker.peaks.get(stage) ?? []),
    );
    const room = this.frame.clientWidth - LEFT - 8;
    this.columns = columnsOf(peaks, room, this.run.tags);
    this.pitch = Math.min(WIDEST_COLUMN, room / this.columns.length);
    const most = peaks.reduce(
      (top, { allocated, reserved, capture }) => Math.max(top, allocated, reserved, capture.capacity ?? 0),
      1,
    );
    const axis = new ByteAxis(0, most * 1.03, PLOT_HEIGHT);
    const height = TOP + PLOT_HEIGHT + LABELS_HEIGHT;
    const context = prepareCanvas(this.canvas, this.frame.clientWidth, height, devicePixelRatio);
    context.translate(LEFT, TOP);
    axis.draw(context, this.pitch * this.columns.length + 8, theme);
    drawColumns(context, this.columns, this.pitch, axis);

    const colors = memoryColors(theme);
    const entries = [{ label: "allocated", color: colors.allocated }];
    if (peaks.some(({ reserved }) => reserved))
      entries.push({ label: "reserved", color: colors.reservedFill });
    if (peaks.some(({ capture }) => capture.capacity))
      entries.push({ label: "device capacity", color: theme.loss });
    this.key.replaceChildren(...keyItems(entries));
  }

  private get stage(): string | undefined {
    const chosen = readFragment().get("stage");
    return this.names.find((name) => name === chosen);
  }

  private followPointer(): void {
    const tooltip = new Tooltip();
    const under = ({ offsetX }: MouseEvent) =>
      offsetX < LEFT ? undefined : this.columns.at(Math.floor((offsetX - LEFT) / this.pitch));
    this.canvas.addEventListener("mousemove", (event) => {
      const column = under(event);
      this.canvas.style.cursor = column ? "pointer" : "";
      if (column) tooltip.show(columnTooltip(column), event);
      else tooltip.hide();
    });
    this.canvas.addEventListener("mouseleave", () => tooltip.hide());
    this.canvas.addEventListener("click", (event) => {
      const column = under(event);
      if (column) location.assign(withTheme(captureUrl(column.peak.capture, { stage: this.stage })));
    });
  }
}
