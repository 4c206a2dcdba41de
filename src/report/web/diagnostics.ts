import { element } from "./dom";
import { fold } from "./fold";
import { counted, integer } from "./format";
import { countColumn, sortableTable } from "./table";

export interface Diagnostic {
  severity: "note" | "warning" | "loss";
  file: string;
  count: number;
  message: string;
}

const LOSSES_LISTED = 50;

function lossBanner(losses: Diagnostic[]): HTMLElement {
  const items = losses
    .slice(0, LOSSES_LISTED)
    .map(({ file, message }) => element("li", {}, ...(file ? [element("b", {}, file), ": "] : []), message));
  if (losses.length > LOSSES_LISTED) {
    items.push(element("li", {}, `${integer(losses.length - LOSSES_LISTED)} more are in the list below.`));
  }
  const title = `This report is incomplete: input was lost in ${counted(losses.length, "place")}.`;
  return element(
    "div",
    { class: "losses", role: "alert" },
    element("strong", {}, title),
    element("ul", {}, ...items),
  );
}

function foldedList(diagnostics: Diagnostic[]): HTMLElement {
  const countOf = (severity: string) => diagnostics.filter((entry) => entry.severity === severity).length;
  const summary = [
    countOf("loss") > 0 && `${integer(countOf("loss"))} more losses`,
    countOf("warning") > 0 && counted(countOf("warning"), "warning"),
    countOf("note") > 0 && counted(countOf("note"), "note"),
  ].filter(Boolean);
  const table = sortableTable<Diagnostic>(
    [
      { title: "Kind", value: (entry) => entry.severity },
      { title: "File", value: (entry) => entry.file },
      countColumn("Count", (entry) => entry.count),
      { title: "Message", value: (entry) => entry.message },
    ],
    diagnostics,
  );
  const style = countOf("note") < diagnostics.length ? "notes warns" : "notes";
  return fold({ key: "notes", style }, [`${summary.join(", ")} about the input`], table);
}

const lossesOf = (diagnostics: Diagnostic[]) => diagnostics.filter((entry) => entry.severity === "loss");

export function lostInput(diagnostics: Diagnostic[]): HTMLElement[] {
  const losses = lossesOf(diagnostics);
  return losses.length ? [lossBanner(losses)] : [];
}

/** What `lostInput` leaves out, folded. `diagnostics` has the losses first. */
export function inputNotes(diagnostics: Diagnostic[]): HTMLElement[] {
  const rest = diagnostics.slice(Math.min(lossesOf(diagnostics).length, LOSSES_LISTED));
  return rest.length ? [foldedList(rest)] : [];
}
