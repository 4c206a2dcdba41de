// What a search finds: anything that the table of ops or an op's notes show, and dumps by their labels.
import { integer } from "@report/format";
import type { Dump, Op } from "./data";
import { errorText, figure, STATUSES } from "./words";

const TERM = new RegExp(
  `${Object.values(STATUSES)
    .map(({ label }) => `\\b${label}\\b`)
    .join("|")}|\\S+`,
  "g",
);

const plain = (text: string) => text.toLowerCase().trim().replace(/\s+/g, " ");

/** The words of a search. A status is one term, so that "not finite" misses isfinite when that is not flagged. */
export function termsOf(search: string): string[] {
  return (plain(search).match(TERM) ?? []).filter((term) => term !== "–");
}

function textOf(op: Op): string {
  const errors = [op.inputError, op.error].map((error) => (error === null ? "" : errorText(error)));
  const largest = op.magnitude === null ? "" : figure(op.magnitude);
  const words = [op.name, STATUSES[op.status].label, op.reason && `${op.reason}.`, op.baselineName];
  return [op.index, op.index < 1000 ? "" : integer(op.index), ...words, ...errors, largest]
    .join("\n")
    .toLowerCase();
}

const texts = new WeakMap<Op, string>();

export function hasTerms(op: Op, terms: string[]): boolean {
  if (terms.length === 0) return true;
  const text = texts.get(op) ?? textOf(op);
  texts.set(op, text);
  return terms.every((term) => text.includes(term));
}

/** Whether the search is a part of the dump's label. "rank 2" is no part of "rank 28". */
export function namesDump(search: string, { label }: Dump): boolean {
  const [text, wanted] = [`${plain(label)},`, plain(search)];
  return wanted !== "" && text.includes(/\d$/.test(wanted) ? `${wanted},` : wanted);
}
