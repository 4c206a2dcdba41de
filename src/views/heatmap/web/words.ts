import { counted, fixed } from "@report/format";
import { type Band, isSum, type Layer, rankRatio, ratioOf } from "./run";
import type { Cell } from "./settings";

export function blankText({ isAbsent }: Layer): string {
  return isAbsent
    ? "This layer has no experts here: it is dense, or on another rank."
    : "This layer is lost: its files are damaged or missing.";
}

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

/** "8 ranks", "7 of 8 ranks", or "7–8 of 8 ranks" where only some of the layers lack one. */
function summedText({ group }: Band, layers: Layer[]): string {
  const all = group.bands.length + group.missingRanks;
  const whole = counted(all, group.bands.some((other) => other.distinction) ? "dump" : "rank");
  const counts = layers.filter(({ isLost }) => !isLost).map(({ summed }) => summed);
  const least = counts.reduce((a, b) => Math.min(a, b), group.bands.length);
  const most = counts.reduce((a, b) => Math.max(a, b), least);
  if (least === all) return whole;
  return `${least < most ? `${least}–` : ""}${most} of ${whole}`;
}

/** "step 3", "actor_update", "rank 0". A sum is named by what it adds up in `layers`. */
export function nameParts(band: Band, layers = band.layers): string[] {
  const { bands } = band.group;
  if (isSum(band) && bands.length === 1) return nameParts(bands[0]);
  const step = band.step === null ? "" : `step ${band.step}`;
  const rank = band.rank === null ? "" : `rank ${band.rank}`;
  if (!isSum(band)) return [step, band.role, rank, band.distinction].filter(Boolean);
  return [step, band.role, summedText(band, layers)].filter(Boolean);
}

export function layerName(layer: Layer): string {
  return [...nameParts(layer.band, [layer]), `layer ${layer.index}`].join(" · ");
}

/** Where each rank has its own experts, the rank's load matters too. */
export function cellText({ layer, expert }: Cell): string {
  if (layer.isLost) return blankText(layer);
  const { band } = layer;
  const load = `${counted(layer.loads[expert], "token")}, ${ratioText(ratioOf(layer, expert))} the mean`;
  const hasPeers = band.group.sumMixes && band.rank !== null;
  const rank = hasPeers
    ? ` Over all layers, its rank has ${ratioText(rankRatio(band))} the mean rank's tokens.`
    : "";
  return `Expert ${expert} has ${load}. MaxVio ${figure(layer.maxVio)}.${rank}`;
}
