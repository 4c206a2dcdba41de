// From a device's idle time on another page to the functions that the host ran meanwhile.
import { element } from "./dom";
import type { Finding } from "./findings";

const FLAME_PAGE = "flame.html";

/** What to say where the report has no flame graph. */
export const IDLE_FLAME_HINT =
  "To see which functions the host ran while the device was idle, run again with preset=timeline,flame.";

/** As the timeline names them. What is null or absent is not narrowed. */
export interface IdleScope {
  stage?: string | null;
  rank?: number | null;
  /** Beside a rank, null means a worker of no rollout replica, since each replica has its own rank 0. */
  replica?: number | null;
}

/** The flame graph of that idle time, if the report has the page. `pages` is `shell.pages`. */
export function idleFlameUrl(pages: readonly { file: string }[], scope: IdleScope = {}): string | undefined {
  if (!pages.some(({ file }) => file === FLAME_PAGE)) return undefined;
  const { stage, rank, replica } = scope;
  const fragment = new URLSearchParams({ idle: "only" });
  if (stage) fragment.set("stage", stage);
  if (typeof rank === "number") fragment.set("rank", String(rank));
  if (typeof replica === "number") fragment.set("replica", String(replica));
  else if (replica === null && typeof rank === "number") fragment.set("replica", "");
  return `./${FLAME_PAGE}#${fragment.toString()}`;
}

/** For a finding about devices that wait for their hosts: the link, or how to get it. */
export function idleFlameLinks(pages: readonly { file: string }[], finding: Finding): HTMLElement[] {
  const { kind, cause, stage, rank, replica } = finding;
  if (kind !== "low_utilization" && !(kind === "straggler" && cause === "host")) return [];
  const href = idleFlameUrl(pages, { stage, rank, replica });
  return [
    href
      ? element("a", { href }, "Open the flame graph of this idle time")
      : element("span", { class: "muted" }, IDLE_FLAME_HINT),
  ];
}
