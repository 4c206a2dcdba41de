// Figures as the summary words them.
import { duration, fixed, integer, SECOND, significant } from "@report/format";
import type { Run, Steps } from "./data";

export function time(seconds: number): string {
  return duration(seconds * SECOND);
}

/** "623", "2.09 million". */
export function amount(count: number): string {
  if (count >= 1e6) return `${fixed(count / 1e6, count < 1e7 ? 2 : 1)} million`;
  return count >= 10 ? integer(Math.round(count)) : significant(count, 2);
}

/** Any metric's value. */
export function figure(value: number): string {
  const size = Math.abs(value);
  return size >= 1e3 && size < 1e9 ? integer(Math.round(value)) : significant(value, 4);
}

/** "Step 7", "Steps 7 to 9". */
export function stepsName({ numbers }: Run, { first, last }: Steps): string {
  return first === last ? `Step ${numbers[first]}` : `Steps ${numbers[first]} to ${numbers[last]}`;
}
