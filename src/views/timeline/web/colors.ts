import { mix, parseColor, type Pixel } from "@report/color";
import type { Theme } from "@report/theme";
import { NO_NAME, WorkKind } from "./detail";
import type { Run } from "./run";

/** Compute has the stage's own colour, so a stage stays recognisable however thin its bar is. */
export interface BarColors {
  compute: Pixel;
  comm: Pixel;
  copy: Pixel;
  idle: Pixel;
  /** Stronger, for bars so thin that a pale one would vanish. */
  thinIdle: Pixel;
  /** The stripes across a bar without device data. */
  stripe: Pixel;
}

const KERNELS = ["#5b9bd5", "#6fb7b0", "#8d8fd9", "#7fb2e5", "#5fa88c", "#a58fcf"].map(parseColor);
const ANNOTATIONS = ["#dcb98a", "#d9a5a0", "#c3c58c", "#cdb0c9", "#e0c9a6", "#b5c4a8"].map(parseColor);
const MIXED = parseColor("#8fa3b8");

function commColor({ activityStyle }: Run, theme: Theme): Pixel {
  return parseColor(theme.isDark ? "#d5dbe5" : activityStyle.comm);
}

/** For what a search did not find. */
export function dimmed(color: Pixel, page: Pixel): Pixel {
  return mix(color, page, 0.82);
}

export function barColors(run: Run, stageColor: string, theme: Theme, isDimmed = false): BarColors {
  const [stage, page] = [parseColor(stageColor), parseColor(theme.page)];
  const shown = (color: Pixel) => (isDimmed ? dimmed(color, page) : color);
  return {
    compute: shown(stage),
    comm: shown(commColor(run, theme)),
    copy: shown(parseColor(run.activityStyle.copy)),
    idle: shown(mix(stage, page, theme.isDark ? 0.68 : run.activityStyle.idleFade)),
    thinIdle: shown(mix(stage, page, 0.55)),
    stripe: shown(mix(stage, page, 0.4)),
  };
}

/** Kernels and annotations vary by name, so that neighbours can be told apart and repeats recognised. */
export function itemColors(run: Run, theme: Theme): (kind: WorkKind, name: number) => Pixel {
  const [comm, copy] = [commColor(run, theme), parseColor(run.activityStyle.copy)];
  return (kind, name) => {
    if (kind === WorkKind.Comm) return comm;
    if (kind === WorkKind.Copy) return copy;
    if (name === NO_NAME) return MIXED;
    return (kind === WorkKind.Compute ? KERNELS : ANNOTATIONS)[name % KERNELS.length];
  };
}
