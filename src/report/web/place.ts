// Keeps the scroll position in the fragment. Pixels from the top mean something else in another window, so
// `place=Chart,120,900` says that the section "Chart" began 120 px below the top of a window 900 px high.
import { largest } from "./collections";
import { type FragmentValues, fragmentWriter, readFragment } from "./fragment";

/** As base.css has it, for the bar of the chosen finding. */
const COVERED = 36;

/** The height of the window that a chart and its controls can fill. */
export function screenHeight(): number {
  return innerHeight - COVERED - 8;
}

const SECTION = "section[aria-label]";
const sections = () => [...document.querySelectorAll<HTMLElement>(SECTION)];

function heightInView(section: Element): number {
  const { top, bottom } = section.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, COVERED);
}

/** By the section that the reader last used, if that is in view, and else by the one that fills most of it. */
function placeText(): string[] {
  const inView = used?.isConnected && heightInView(used) > 0 ? used : undefined;
  if (scrollY === 0 && !inView) return ["top"];
  const anchor = inView ?? largest(sections(), heightInView);
  if (!anchor) return [];
  const top = Math.round(anchor.getBoundingClientRect().top);
  return [[anchor.getAttribute("aria-label"), top, innerHeight].join(",")];
}

/** In a lower window the section moves up, so that as much of it as possible stays in view. */
function scrollToPlace(text: string): void {
  const [, name, top, height] = /^(.*),(-?\d+),(\d+)$/.exec(text) ?? [];
  const anchor = sections().find((section) => section.getAttribute("aria-label") === name);
  if (!anchor) {
    scrollTo(0, 0);
    return;
  }
  const box = anchor.getBoundingClientRect();
  const seen = Math.min(box.height, Number(height) - Number(top));
  const wanted = Math.min(Number(top), Math.max(COVERED, innerHeight - seen));
  scrollTo(0, scrollY + box.top - wanted);
}

let used: HTMLElement | null = null;
/** Parts of a page arrive late, so the URL's place holds until the reader or the page moves on. */
let held: { text: string; y: number } | null = null;
const write = fragmentWriter((): FragmentValues => (held ? {} : { place: placeText() }));

function hold(text: string | null): void {
  if (text !== null) scrollToPlace(text);
  held = text === null ? null : { text, y: scrollY };
}

function use(part: EventTarget | null): void {
  held = null;
  used = (part instanceof Element && part.closest<HTMLElement>(SECTION)) || used;
  write();
}

/** For the goal of a jump. A link then opens on it, even if the sender's window showed it without scrolling. */
export function bringIntoView(
  part: Element | null | undefined,
  block: ScrollLogicalPosition = "nearest",
): void {
  if (!part) return;
  part.scrollIntoView({ block });
  use(part);
}

/** To call once the page is built. `text` is the place that its URL had when it opened. */
export function keepPlace(text: string | null): void {
  history.scrollRestoration = "manual";
  hold(text);
  addEventListener("popstate", () => {
    used = null;
    hold(readFragment().get("place") ?? "");
  });
  new ResizeObserver(() => held && hold(held.text)).observe(document.body);
  addEventListener("scroll", () => held?.y === scrollY || use(null));
  for (const type of ["pointerdown", "keydown", "wheel"])
    addEventListener(type, ({ target }) => use(target), { capture: true, passive: true });
}
