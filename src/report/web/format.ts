// Numbers for people. Times are nanoseconds. The tables in tests/rules keep these in step with the C++ outputs.

export const MILLISECOND = 1e6;
export const SECOND = 1e9;
export const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** As "{:.2f}" in C++, where an exact tie goes to the even digit: 1.125 is "1.12". `toFixed` gives "1.13". */
export function fixed(value: number, decimals: number): string {
  const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const scale = 10 ** decimals;
  return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/** As "{:.4g}" in C++: "1.062", "150", "1.235e+05". */
export function significant(value: number, digits: number): string {
  const power = Number(value.toExponential(digits - 1).split("e")[1]);
  if (power >= -4 && power < digits) return String(Number(fixed(value, digits - 1 - power)));
  const mantissa = Number(fixed(value / 10 ** (power - digits + 1), 0)) / 10 ** (digits - 1);
  return `${mantissa}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

const DURATION_UNITS = [
  { name: "µs", size: 1e3, usedBelow: 999.5 },
  { name: "ms", size: MILLISECOND, usedBelow: 999.5 },
  { name: "s", size: SECOND, usedBelow: 999.5 },
  { name: "min", size: MINUTE, usedBelow: 180 },
  { name: "h", size: HOUR, usedBelow: 72 },
];
const DAYS = { name: "days", size: DAY };

/** Three digits and a unit: "1.60 s", "14.8 ms", "3.50 h". */
export function duration(time: number): string {
  if (time < 0) return `−${duration(-time)}`;
  const nanos = Math.round(time);
  if (nanos === 0) return "0 ms";
  if (nanos < 1e3) return `${nanos} ns`;
  const { name, size } = DURATION_UNITS.find((unit) => nanos / unit.size < unit.usedBelow) ?? DAYS;
  const value = nanos / size;
  return `${fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${name}`;
}

function unitOf(time: number): [number, string] {
  if (time >= SECOND) return [SECOND, "s"];
  if (time >= MILLISECOND) return [MILLISECOND, "ms"];
  return time >= 1e3 ? [1e3, "µs"] : [1, "ns"];
}

/** The decimals that tell apart two values in `unit` that differ by `precision`. */
export function decimalsFor(unit: number, precision: number): number {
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
  return `${fixed(whole > 0 ? (100 * part) / whole : 0, 1)}%`;
}

/** At most `most` code points, ending in "…" when something was cut. */
export function shortened(text: string, most: number): string {
  if (text.length <= most) return text;
  // A code point is at most two units long, so this holds one too many if the text does.
  const points = Array.from(text.slice(0, 2 * most + 1));
  return points.length > most ? `${points.slice(0, most - 1).join("")}…` : text;
}

/** A difference in time: "+1.60 s", "−14.8 ms". */
export function signedDuration(time: number): string {
  return time === 0 ? "0" : `${time < 0 ? "−" : "+"}${duration(Math.abs(time))}`;
}

export function signedPercent(part: number, whole: number): string {
  const size = percent(Math.abs(part), whole);
  return size === "0.0%" ? size : `${part < 0 ? "−" : "+"}${size}`;
}
