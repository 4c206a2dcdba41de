import { counted, fixed } from "@report/format";
import { type Band, isSum, type Layer } from "./run";

export const LOST_LAYER = "This layer is lost: its files are damaged or missing.";

export function figure(value: number): string {
  return fixed(value, value < 99.5 ? 2 : 0);
}

export function ratioText(ratio: number): string {
  return `${figure(ratio)}×`;
}

export function changeText(change: number): string {
  const size = ratioText(Math.abs(change));
  return size === "0.00×" ? size : `${change < 0 ? "−" : "+"}${size}`;
}

/** "step 3", "actor_update", "rank 0". */
export function nameParts(band: Band): string[] {
  const { bands } = band.group;
  if (isSum(band) && bands.length === 1) return nameParts(bands[0]);
  const step = band.step === null ? "" : `step ${band.step}`;
  const rank = band.rank === null ? "" : `rank ${band.rank}`;
  if (!isSum(band)) return [step, band.role, rank, band.distinction].filter(Boolean);
  const summed = counted(bands.length, bands.some((other) => other.distinction) ? "dump" : "rank");
  return [step, band.role, summed].filter(Boolean);
}

export function layerName(layer: Layer): string {
  return [...nameParts(layer.band), `layer ${layer.index}`].join(" · ");
}
