// Stands in for the data blocks of a page.
import { deflateSync } from "node:zlib";

/** LEB128, one number after the other. */
export function varints(numbers) {
  const bytes = [];
  for (let rest of numbers) {
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push(128 + (rest % 128));
    bytes.push(rest);
  }
  return Buffer.from(bytes);
}

/** From now on, `readBlock` finds these. A value is bytes, or else is written as JSON. */
export function setBlocks(blocks) {
  globalThis.document = {
    getElementById(id) {
      const block = blocks[id.replace(/^block:/, "")];
      if (block === undefined) return null;
      const bytes = Buffer.isBuffer(block) ? block : JSON.stringify(block);
      return { textContent: deflateSync(bytes).toString("base64") };
    },
  };
}

/** The blocks of a table, from its columns by name. */
export function columns(table, byName) {
  return Object.fromEntries(Object.entries(byName).map(([name, values]) => [`${table}.${name}`, varints(values)]));
}
