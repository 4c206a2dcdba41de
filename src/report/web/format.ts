// Numbers for people. Times are nanoseconds.

export const MILLISECOND = 1e6;
export const SECOND = 1e9;
export const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

function unitOf(time: number): [number, string] {
  if (time >= SECOND) return [SECOND, "s"];
  if (time >= MILLISECOND) return [MILLISECOND, "ms"];
  return time >= 1e3 ? [1e3, "µs"] : [1, "ns"];
}

/** Three digits and a unit: "1.60 s", "14.8 ms", "3.50 h". The units change where `human_duration` changes them. */
export function duration(time: number): string {
  let [size, unit] = unitOf(time);
  if (time >= 1000 * DAY) [size, unit] = [365.25 * DAY, "years"];
  else if (time >= 3 * DAY) [size, unit] = [DAY, "days"];
  else if (time >= 3 * HOUR) [size, unit] = [HOUR, "h"];
  else if (time >= 999.5 * SECOND) [size, unit] = [MINUTE, "min"];
  const value = time / size;
  const decimals = size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${unit}`;
}

function decimalsFor(unit: number, precision: number): number {
  return Math.max(0, Math.ceil(Math.log10(unit / Math.max(1, precision)) - 1e-9));
}

/** "10:02.5", "3:00:00", "412d 0:10:00". */
function clock(time: number, precision: number): string {
  const decimals = decimalsFor(SECOND, precision);
  const tick = SECOND / 10 ** decimals;
  const rounded = Math.round(time / tick) * tick;
  const seconds = ((rounded % MINUTE) / SECOND).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const minutes = Math.floor((rounded % HOUR) / MINUTE);
  if (rounded < HOUR) return `${minutes}:${seconds}`;
  const days = rounded >= DAY ? `${Math.floor(rounded / DAY)}d ` : "";
  return `${days}${Math.floor((rounded % DAY) / HOUR)}:${String(minutes).padStart(2, "0")}:${seconds}`;
}

/** A time since the origin, with enough digits to show `precision`, in the unit that suits `magnitude`. */
export function moment(time: number, precision: number, magnitude = Math.abs(time)): string {
  if (time === 0) return "0";
  if (time < 0) return `−${moment(-time, precision, magnitude)}`;
  if (magnitude >= 5 * MINUTE) return clock(time, precision);
  const [size, unit] = unitOf(magnitude);
  return `${(time / size).toFixed(decimalsFor(size, precision))} ${unit}`;
}

export function integer(value: number): string {
  return value.toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${integer(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(part: number, whole: number): string {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** A difference in time: "+1.60 s", "−14.8 ms". */
export function signedDuration(time: number): string {
  return time === 0 ? "0" : `${time < 0 ? "−" : "+"}${duration(Math.abs(time))}`;
}

export function signedPercent(part: number, whole: number): string {
  const size = percent(Math.abs(part), whole);
  return size === "0.0%" ? size : `${part < 0 ? "−" : "+"}${size}`;
}
