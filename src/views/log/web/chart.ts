// The stacked steps and the metric below them, on one axis.
import { type Context, prepareCanvas } from "@report/canvas";
import { clamp } from "@report/collections";
import { element } from "@report/dom";
import { Frames } from "@report/frames";
import { currentTheme } from "@report/theme";
import { drawStepAxis, drawValueAxis, FOOT, LEFT, RIGHT, type StepPlot, timeUnit } from "./axes";
import { barsOf, ceilingOf } from "./bars";
import { curveOfColumn, drawCurve, type Sample, samplesOf } from "./curve";
import { type Curve, isWork, type Layer, type Run } from "./data";
import { clippedAt, drawBars, drawClippedHeights, type Stack } from "./draw_bars";
import { drawFlags, drawMarked, type FlagLabel, FLAGS_HEIGHT } from "./draw_flags";
import type { Settings } from "./settings";
import { type State, STEP } from "./state";

const RESPONSE_LENGTH = "mean response length";
const CURVE_HEIGHT = 96;
const HEADROOM = 10;
const SMALL_TIMER = 0.2;

export function metricsOf(run: Run): string[] {
  return run.responseLength.length ? [RESPONSE_LENGTH, ...run.metrics] : run.metrics;
}

/** Empty for none. */
export function chosenMetric({ run, metric }: Settings): string {
  if (metricsOf(run).includes(metric)) return metric;
  return run.responseLength.length ? RESPONSE_LENGTH : "";
}

async function readMetric(run: Run, name: string): Promise<Curve> {
  if (name === RESPONSE_LENGTH) return curveOfColumn(run.responseLength);
  return (await run.readCurves())[run.metrics.indexOf(name)];
}

/** From the foot of a bar to its top. */
function shownLayers({ run, hidden, timer }: Settings): Layer[] {
  const layers = run.layers.filter(({ name }) => !hidden.has(name));
  return layers.sort((a, b) => Number(b.name === timer) - Number(a.name === timer));
}

export class Chart {
  readonly stackCanvas = element("canvas", { role: "img", "aria-label": "The time of each step, by timer" });
  readonly curveCanvas = element("canvas", { role: "img", "aria-label": "The metric at each step" });
  readonly node = element("div", { class: "chart", tabindex: "0" });

  // As last drawn.
  stack: Stack | null = null;
  labels: FlagLabel[] = [];
  samples: Sample[] = [];

  private metric: { run: Run; name: string; curve?: Curve } | null = null;
  private readonly frames = new Frames(this.node, () => this.draw());
  private readonly listeners: (() => void)[] = [];

  constructor(readonly state: State) {
    state.onSettings(() => this.loadMetric());
    state.onChange(() => this.frames.request());
  }

  /** The room above the bars. */
  get top(): number {
    return this.state.run.flags.length ? FLAGS_HEIGHT : HEADROOM;
  }

  /** How many steps a bar holds. */
  get each(): number {
    return Math.ceil(this.state.viewport.timePerPixel / STEP);
  }

  onDrawn(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Both charts on one canvas, with the metric's name between them. */
  picture(scale: number): Context {
    const [stack, curve] = [element("canvas"), element("canvas")];
    const name = chosenMetric(this.state.settings);
    this.drawStack(stack, scale);
    this.drawMetric(curve, scale);
    const [width, above, below] = [stack.width / scale, stack.height / scale, curve.height / scale];
    const context = prepareCanvas(element("canvas"), width, above + (name ? FOOT + below : 0), scale);
    context.drawImage(stack, 0, 0, width, above);
    context.drawImage(curve, 0, above + FOOT, width, below);
    context.fillStyle = currentTheme().text;
    context.fillText(name, LEFT, above + FOOT / 2);
    return context;
  }

  private loadMetric(): void {
    const [run, name] = [this.state.run, chosenMetric(this.state.settings)];
    if (this.metric?.run === run && this.metric.name === name) return;
    const metric: Chart["metric"] = name ? { run, name } : null;
    this.metric = metric;
    this.curveCanvas.hidden = !metric;
    if (!metric) return;
    void readMetric(run, name).then((curve) => {
      metric.curve = curve;
      this.frames.request();
    });
  }

  private draw(): void {
    if (this.state.run.numbers.length > 0) {
      this.state.viewport.width = Math.max(1, this.node.clientWidth - LEFT - RIGHT);
      this.drawStack(this.stackCanvas, devicePixelRatio);
      this.drawMetric(this.curveCanvas, devicePixelRatio);
      for (const listener of this.listeners) listener();
    }
    this.frames.drawn(this.metric !== null && !this.metric.curve);
  }

  private plotOn(canvas: HTMLCanvasElement, top: number, height: number, scale: number): StepPlot {
    const { viewport, run } = this.state;
    const { width } = viewport;
    const context = prepareCanvas(canvas, LEFT + width + RIGHT, top + height + FOOT, scale);
    context.translate(LEFT, top);
    const [inView, x] = [this.state.stepsInView(), (index: number) => viewport.x(index * STEP)];
    return { context, theme: currentTheme(), width, height, numbers: run.numbers, inView, x };
  }

  /** A highlighted timer stands alone if it is too small to be judged among the others. */
  private stackIn({ inView, numbers, x }: StepPlot): Stack {
    const { settings } = this.state;
    const lit = settings.hidden.has(settings.timer) ? "" : settings.timer;
    const stackOf = (layers: Layer[]): Stack => {
      const bars = barsOf(layers, inView, this.each, numbers.length);
      return { layers, bars, lit, x, ...clippedAt(bars, ceilingOf(bars, settings.height === "clip")) };
    };
    const whole = stackOf(shownLayers(settings));
    if (!lit || !isWork(whole.layers[0])) return whole;
    const alone = stackOf(whole.layers.slice(0, 1));
    if (alone.ceiling > SMALL_TIMER * whole.ceiling || alone.bars.every(({ most }) => most === 0))
      return whole;
    // With more room above them, slow steps do not pass for only a little slower.
    return alone.clipped.size ? { ...alone, ...clippedAt(alone.bars, 2 * alone.ceiling) } : alone;
  }

  private drawStack(canvas: HTMLCanvasElement, scale: number): void {
    const { settings, run } = this.state;
    const plot = this.plotOn(canvas, this.top, clamp(Math.round(0.3 * innerHeight), 180, 380), scale);
    const stack = (this.stack = this.stackIn(plot));
    drawValueAxis(plot, 0, stack.ceiling, timeUnit(stack.ceiling));
    this.labels = drawFlags(plot, run.flags);
    drawBars(plot, stack);
    drawMarked(plot, settings.marked);
    drawClippedHeights(plot, stack);
    drawStepAxis(plot);
  }

  private drawMetric(canvas: HTMLCanvasElement, scale: number): void {
    const plot = this.plotOn(canvas, HEADROOM, CURVE_HEIGHT, scale);
    this.samples = this.metric?.curve ? samplesOf(this.metric.curve, plot.inView, this.each) : [];
    drawCurve(plot, this.samples);
    drawMarked(plot, this.state.settings.marked);
    drawStepAxis(plot);
  }
}
