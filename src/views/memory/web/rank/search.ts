// Finds blocks by any text that the page shows for them.
import { bytes } from "@report/bytes";
import { HELD_BEFORE, UNKNOWN_OPERATOR } from "../words";
import { type Capture, isAnonymous } from "./capture";

type BlockTest = (block: number) => boolean;

const SIZE = /^[\d.,]+ (?:[kmg]i)?b$/;
// What findings, tables and row labels put between an operator, its frames and its size, or in place of cut text.
const SEPARATOR = / at |, (?:called )?from |[←…\t]| (?=[\d.,]+ (?:[kmg]i)?b$)/;

function nameTest(capture: Capture, term: string): BlockTest {
  const { names, stacks, blocks } = capture;
  const inName = names.map((name) => name.toLowerCase().includes(term));
  const inStack = new Uint8Array(stacks.parent.length);
  for (let node = 1; node < inStack.length; node++) {
    inStack[node] = inName[stacks.frame[node]] ? 1 : inStack[stacks.parent[node]];
  }
  // Only from their start, or "op" would find every nameless block.
  const [isOld, isUnknown] = [HELD_BEFORE, UNKNOWN_OPERATOR].map((label) =>
    label.toLowerCase().startsWith(term),
  );
  const inOperator = (block: number) =>
    blocks.op[block] === 0 ? (isAnonymous(capture, block) ? isOld : isUnknown) : inName[blocks.op[block]];
  return (block) => inOperator(block) || inStack[blocks.stack[block]] === 1;
}

function sizeTest({ blocks }: Capture, term: string): BlockTest {
  const sizes = new Set([...new Set(blocks.size)].filter((size) => bytes(size).toLowerCase() === term));
  return (block) => sizes.has(blocks.size[block]);
}

/** A stage's whole name finds what was allocated in it. */
function termTest(capture: Capture, term: string): BlockTest {
  if (SIZE.test(term)) return sizeTest(capture, term);
  const hasName = nameTest(capture, term);
  const spans = capture.spans.filter(({ stage }) => capture.stages[stage].name.toLowerCase() === term);
  if (spans.length === 0) return hasName;
  const starts = capture.blocks.start;
  return (block) =>
    hasName(block) || spans.some(({ start, end }) => start <= starts[block] && starts[block] <= end);
}

/** A block must match every part of a query such as "aten::mm at model.py(12): forward". */
export function searchTest(capture: Capture, query: string): BlockTest {
  const terms = query
    .trim()
    .toLowerCase()
    .split(SEPARATOR)
    .map((term) => term.trim());
  const tests = terms.filter(Boolean).map((term) => termTest(capture, term));
  return tests.length === 1 ? tests[0] : (block) => tests.every((test) => test(block));
}
