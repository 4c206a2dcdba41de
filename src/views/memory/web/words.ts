import { shortened } from "@report/format";
import type { CaptureFigures, PageName } from "./figures";

export function pageName({ role, worker }: PageName): string {
  return role ? `${shortened(role, 60)}, ${worker}` : worker;
}

export function deviceName({ deviceType, device }: CaptureFigures): string {
  return `${deviceType} ${device}`;
}

export function captureName(capture: CaptureFigures): string {
  return capture.step === null ? deviceName(capture) : `step ${capture.step}, ${deviceName(capture)}`;
}

/** "layers/mlp.py(12): forward", without the folders further up. */
export function briefFrame(frame: string): string {
  const fileEnd = frame.indexOf(".py(");
  if (fileEnd < 0) return frame;
  return frame.slice(0, fileEnd).split("/").slice(-2).join("/") + frame.slice(fileEnd);
}

export const HELD_BEFORE = "Held before the capture";
export const UNKNOWN_OPERATOR = "unknown operator";

export const NO_TOTALS =
  "The input has no allocator totals, so these figures count from 0 and miss what was held before the capture.";
