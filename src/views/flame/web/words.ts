import { bytes } from "@report/bytes";
import { counted, duration, fixed, integer, MILLISECOND, percent } from "@report/format";
import type { Profile } from "./data";
import type { Explorer } from "./explorer";
import type { Amounts } from "./selection";

/** For a column: samples go without their unit. */
export function briefAmount({ unit, ticksPerUnit }: Profile, ticks: number): string {
  const value = ticks / ticksPerUnit;
  if (unit === "samples" || value === 0) return integer(value);
  return unit === "ms" ? duration(value * MILLISECOND) : bytes(value);
}

export function amount(profile: Profile, ticks: number): string {
  return profile.unit === "samples"
    ? counted(ticks / profile.ticksPerUnit, "sample")
    : briefAmount(profile, ticks);
}

/** "124 samples (66.7%)". */
export function amountAndShare({ profile, whole }: Explorer, amounts: Amounts, side: keyof Amounts): string {
  return `${amount(profile, amounts[side])} (${percent(amounts[side], whole[side])})`;
}

/** The run less the baseline: in percentage points, or in the unit. */
export function change(explorer: Explorer, amounts: Amounts): string {
  const { run, baseline } = explorer.compared(amounts);
  const size = Math.abs(run - baseline);
  const text = explorer.comparesShares ? `${fixed(100 * size, 1)} pp` : briefAmount(explorer.profile, size);
  return text === "0.0 pp" || text === "0" ? "0" : `${run < baseline ? "−" : "+"}${text}`;
}

export function functionName({ functions }: Profile, fn: number): string {
  return fn < 0 ? "all" : functions[fn].name;
}

export function functionFile({ functions }: Profile, fn: number): string {
  return fn < 0 ? "" : functions[fn].file;
}

/** The recording may be from Windows. */
export function withoutFolders(file: string): string {
  return file.slice(Math.max(file.lastIndexOf("/"), file.lastIndexOf("\\")) + 1);
}
