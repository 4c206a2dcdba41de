// What ../outputs/html_parts.cpp writes for both memory pages. Sizes are bytes, and times are
// nanoseconds since the start of their capture. A `capture` is a capture's `id`.

export interface Stage {
  name: string;
  color: string;
}

export interface Levels {
  allocated: number;
  /** 0 when the input has no totals. */
  reserved: number;
}

export interface StagePeak extends Levels {
  stage: number;
  capture: number;
}

export interface StepPeak extends Levels {
  step: number;
  device: number;
  /** Where it peaks, and where it ends. */
  capture: number;
  lastCapture: number;
  heldAfter: number;
  growth: number | null;
}

/** The sums over those steps of one device that have a growth. */
export interface Trend {
  device: number;
  steps: number;
  growth: number;
  peakGrowth: number;
}

export interface PageName {
  file: string;
  role: string;
  worker: string;
}

export interface PageFigures extends PageName {
  rank: number | null;
  replica: number | null;
  peakCapture: number;
  stagePeaks: StagePeak[];
  steps: StepPeak[];
  trends: Trend[];
}

export interface CaptureFigures {
  id: number;
  file: string;
  deviceType: string;
  device: number;
  step: number | null;
  isIncomplete: boolean;
  length: number;
  heldBefore: number;
  heldAfter: number;
  /** What is left of `heldBefore` at the peak, and has no known holder. */
  heldBeforeAtPeak: number;
  peak: number;
  peakTime: number;
  /** Its time was lost, so `peakTime` is only where it is drawn. */
  isPeakUntimed: boolean;
  /** The input shows only part of the memory, or part of the time. */
  isPeakLowerBound: boolean;
  /** Null when the input has no totals, so that its curve counts from 0. */
  peakReserved: number | null;
  reservedAtPeak: number;
  capacity: number | null;
  /** What the peaks leave of it. Null if the totals count memory that is not on the device. */
  room: number | null;
  allocationCount: number;
  neverFreedBytes: number;
  /** The requests for which the allocator was out of memory. */
  refusals: { time: number; requested: number | null }[];
}
