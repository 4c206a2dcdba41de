// A set of workers in few words.
import { groupBy } from "@report/collections";
import { counted } from "@report/format";

const MOST_RUNS = 4;

/** "0–7", "0, 8, …, 56" or "0–3, 9"; null if that would be long. */
function numberWords(numbers: number[]): string | null {
  const stride = numbers[1] - numbers[0];
  const isEven = numbers.every((number, i) => number === numbers[0] + i * stride);
  if (isEven && stride > 1 && numbers.length > MOST_RUNS)
    return `${numbers[0]}, ${numbers[1]}, …, ${numbers[numbers.length - 1]}`;
  const runs: number[][] = [];
  for (const number of numbers) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  if (runs.length > MOST_RUNS) return null;
  return runs.map(([first, last]) => (first === last ? String(first) : `${first}–${last}`)).join(", ");
}

/** "ranks 0–7", "replica 2 ranks 0, 4", or at worst "12 workers from rank 0 to rank 90". */
export function memberWords(labels: string[]): string {
  if (labels.length <= 1) return labels.join("");
  const prefixes = [...groupBy(labels, (label) => label.replace(/\d+$/, "")).keys()];
  const [prefix] = prefixes;
  const isNumbered = prefixes.length === 1 && prefix.endsWith("rank ");
  const numbers = isNumbered ? numberWords(labels.map((label) => Number(label.slice(prefix.length)))) : null;
  if (numbers !== null) return `${prefix.trimEnd()}s ${numbers}`;
  if (labels.length === 2) return labels.join(", ");
  return `${counted(labels.length, "worker")} from ${labels[0]} to ${labels[labels.length - 1]}`;
}
