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
function placeText(used: HTMLElement | null): string[] {
  const isInView = used?.isConnected && heightInView(used) > 0;
  if (scrollY === 0 && !isInView) return ["top"];
  const anchor = isInView ? used : largest(sections(), heightInView);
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

/** To call once the page is built. */
export function keepPlace(): void {
  history.scrollRestoration = "manual";
  let used: HTMLElement | null = null;
  // Parts of a page arrive late, so the URL's place holds until the reader or the page moves on.
  let held: { text: string; y: number } | null = null;
  const hold = (text: string | null) => {
    if (text !== null) scrollToPlace(text);
    held = text === null ? null : { text, y: scrollY };
  };
  const write = fragmentWriter((): FragmentValues => (held ? {} : { place: placeText(used) }));

  hold(readFragment().get("place"));
  addEventListener("popstate", () => {
    used = null;
    hold(readFragment().get("place") ?? "");
  });
  new ResizeObserver(() => held && hold(held.text)).observe(document.body);
  addEventListener("scroll", () => {
    if (held?.y === scrollY) return;
    held = null;
    write();
  });
  const use = ({ target }: Event) => {
    held = null;
    used = (target instanceof Element && target.closest<HTMLElement>(SECTION)) || used;
    write();
  };
  for (const type of ["pointerdown", "keydown", "wheel"])
    addEventListener(type, use, { capture: true, passive: true });
}
