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
  capture: number;
  heldAfter: number;
  growth: number | null;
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
  /** Null when the input has no totals, so that its curve counts from 0. */
  peakReserved: number | null;
  reservedAtPeak: number;
  capacity: number | null;
  allocationCount: number;
  neverFreedBytes: number;
  /** When the allocator was out of memory. */
  refusals: number[];
}
