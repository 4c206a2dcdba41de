// Sizes for people.
import { fixed } from "./format";

const UNITS = ["B", "KiB", "MiB", "GiB"];

/** The size of the unit that suits `size`, and its name. */
export function unitOf(size: number): [number, string] {
  const power = Math.max(0, Math.min(UNITS.length - 1, Math.floor(Math.log2(size) / 10)));
  return [1024 ** power, UNITS[power]];
}

/** "18.76 GiB", "136.2 MiB", "512 B". */
export function bytes(size: number): string {
  if (size < 0) return `−${bytes(-size)}`;
  const [unit, name] = unitOf(size);
  const decimals = name === "B" ? 0 : name === "GiB" ? 2 : 1;
  return `${fixed(size / unit, decimals)} ${name}`;
}

export function signedBytes(size: number): string {
  return size === 0 ? "0" : `${size > 0 ? "+" : ""}${bytes(size)}`;
}

/** From "512", "1.5 MiB", "2g" or "10 MB". All units are binary, as in the profilers' tables. NaN for anything else. */
export function parseBytes(text: string): number {
  // Commas between groups of three digits are those that the pages write. Any other is a decimal comma.
  const plain = text.trim().replace(/^[1-9]\d{0,2}(,\d{3})+(?!\d)/, (digits) => digits.replaceAll(",", ""));
  const match = /^(\d+[.,]?\d*|[.,]\d+)\s*(?:([kmgt])i?)?(?:b|bytes?)?$/i.exec(plain);
  if (!match) return NaN;
  const prefix = match.at(2)?.toLowerCase() ?? "b";
  return parseFloat(match[1].replace(",", ".")) * 1024 ** "bkmgt".indexOf(prefix);
}
