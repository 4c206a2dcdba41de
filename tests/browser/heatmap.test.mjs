// The heatmap page on the demo's dumps. Expected values are worked out here from the demo's truth.json.
import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { choicesIn, openAfresh, settledUrl } from "./support/links.mjs";
import { savedPictureText } from "./support/saved_picture.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { writeFiles } from "./support/traces.mjs";

const pageTest = pageTests();
const test = (name, body) =>
  pageTest(name, (open) => body((file, options) => open(file, { atTop: true, ...options })));
const ROLE = "actor_compute_log_prob";
const VIRIDIS_ENDS = ["#440154", "#fde724"];

function demo(shape) {
  const input = join(newFolder(), "dumps");
  const options = Object.entries(shape).flatMap(([name, value]) => [`--${name}`, String(value)]);
  runProgram("rlinsight-demo", ["gmm", input, ...options]);
  return { input, ...JSON.parse(readFileSync(join(input, "truth.json"), "utf8")) };
}

function pageOf({ input }, settings = [], exitCode = 0) {
  const output = newFolder();
  const paths = [`input.path=${input}`, `output.path=${output}`];
  runProgram("rlinsight", [...paths, "heatmap.visualizer.dpi=30", ...settings], exitCode);
  return join(output, "gmm_heatmap.html");
}

const small = demo({ steps: 2, stages: 2, ranks: 2, layers: 3, experts: 8 });
const smallPage = pageOf(small);

const total = (values) => values.reduce((sum, value) => sum + value, 0);
const ratios = (loads) => loads.map((load) => (load * loads.length) / total(loads));
const withCommas = (count) => count.toLocaleString("en-US");

/** Summed over all layers of the truth that have these fields. */
function loadsOf({ layers }, fields) {
  const chosen = layers.filter((layer) =>
    Object.entries(fields).every(([key, value]) => layer[key] === value),
  );
  return chosen[0].loads.map((_, expert) => total(chosen.map(({ loads }) => loads[expert])));
}

/** The numbers printed in the cells, as rows of { text, x, y }. */
async function cells(view) {
  const texts = await view.texts();
  const axis = texts.filter(({ text, y }) => y === texts[0].y && /^\d+$/.test(text));
  const rows = new Map();
  for (const cell of texts.filter(({ x, y }) => y > texts[0].y && axis.some((tick) => tick.x === x))) {
    rows.set(cell.y, [...(rows.get(cell.y) ?? []), cell]);
  }
  return [...rows.values()];
}

const printed = async (view) => (await cells(view)).map((row) => row.map(({ text }) => text));
const backdrop = (view, { x, y }) => view.color({ x: x - 40, y });
const caption = (view) => view.page.getByRole("status").innerText();

async function tableRows(view, tab) {
  await view.page.getByRole("tab", { name: tab }).click();
  const rows = await view.page.locator('[role="tabpanel"] tbody tr').allInnerTexts();
  return rows.map((row) => row.split("\t"));
}

test("cells show ratios or tokens, summed or per rank, and filters survive a reload", async (open) => {
  const view = await open(smallPage);
  assert.equal((await cells(view)).length, 2 * 2 * 3);
  await view.choose("Step", "Step 2");
  await view.choose("Role", ROLE);
  const expected = (fields, format) =>
    [0, 1, 2].map((layer) => format(loadsOf(small, { step: 2, role: ROLE, layer, ...fields })));
  const asRatios = (loads) => ratios(loads).map((ratio) => `${ratio.toFixed(2)}×`);
  const asTokens = (loads) => loads.map(withCommas);
  assert.deepEqual(await printed(view), expected({}, asRatios));
  await view.choose("Colour", "Tokens");
  assert.deepEqual(await printed(view), expected({}, asTokens));
  await view.choose("Rank", "Rank 1");
  assert.deepEqual(await printed(view), expected({ rank: 1 }, asTokens));

  await view.page.waitForURL(/rank=1/);
  await view.page.reload();
  assert.deepEqual(await printed(view), expected({ rank: 1 }, asTokens));
  await view.press("Clear filters");
  assert.equal((await cells(view)).length, 2 * 2 * 2 * 3);
});

test("hovering tells a cell's figures, and a click or a key chooses it", async (open) => {
  const view = await open(smallPage, { fragment: `#step=1&role=${ROLE}&rank=1` });
  const loads = loadsOf(small, { step: 1, role: ROLE, rank: 1, layer: 2 });
  const cell = (await cells(view))[2][5];
  const tooltip = await view.hover(cell);
  assert.ok(tooltip.startsWith(`Expert 5 step 1 · ${ROLE} · rank 1 · layer 2`), tooltip);
  assert.ok(tooltip.includes(`Tokens ${loads[5]} of ${withCommas(total(loads))}`), tooltip);
  assert.ok(tooltip.includes(`MaxVio ${(Math.max(...ratios(loads)) - 1).toFixed(2)}`), tooltip);
  await view.page.mouse.click(cell.x, cell.y);
  assert.match(await caption(view), new RegExp(`layer 2.*Expert 5 has ${loads[5]} tokens`));
  for (const key of ["ArrowUp", "ArrowLeft"]) await view.page.keyboard.press(key);
  assert.match(await caption(view), /layer 1.*Expert 4 has/);

  await view.choose("Step", "Step 2");
  assert.match(await caption(view), /^step 2 .* rank 1 · layer 1.*Expert 4 has/, "a filter keeps the expert");
  await view.choose("Rows", "Summed over ranks");
  assert.match(await caption(view), /^step 2 .* 2 ranks · layer 1.*Expert 4 has/);
  await view.choose("Layer", "Layer 0");
  await openAfresh(view.page, await settledUrl(view.page));
  assert.match(await caption(view), /^step 2 .* layer 0.*Expert 4 has/);
  await view.choose("Rows", "Per rank");
  await view.press("Clear filters");
  assert.match(await caption(view), /^step 1 .* rank 1 · layer 1.*Expert 4 has/, "and gives the cell back");
});

test("the dead and the hot expert get the two ends of the chosen colormap", async (open) => {
  const reversed = pageOf(small, ["heatmap.visualizer.cmap=gray_r"]);
  for (const [page, ends] of [
    [smallPage, VIRIDIS_ENDS],
    [reversed, ["#ffffff", "#000000"]],
  ]) {
    const view = await open(page, { fragment: `#step=2&role=${ROLE}`, colorScheme: "dark" });
    const rows = await cells(view);
    const colors = [small.dead, small.hot].map(({ layer, expert }) => backdrop(view, rows[layer][expert]));
    assert.deepEqual(await Promise.all(colors), ends);
  }
});

test("the finding and the tables lead to the planted experts", async (open) => {
  const view = await open(smallPage);
  const place = ({ layer, expert }) => new RegExp(`layer ${layer}.*Expert ${expert} has`);
  for (const [tab, planted] of [
    ["Hottest experts", small.hot],
    ["Dead experts", small.dead],
  ]) {
    const [first] = await tableRows(view, tab);
    assert.deepEqual(first.slice(1, 3).map(Number), [planted.layer, planted.expert]);
    await view.page.locator('[role="tabpanel"] tbody button').first().click();
    assert.match(await caption(view), place(planted));
    assert.equal((await cells(view)).length, 2, "one row per step");
  }
  await view.choose("Colour", "Change by step");
  const findings = view.page.getByRole("region", { name: "Findings" }).getByRole("listitem");
  for (const finding of await findings.all()) {
    const [, role, step] = /in (\w+) at step (\d)/.exec(await finding.textContent());
    await finding.getByRole("button", { name: "Expert imbalance" }).click();
    assert.match(await caption(view), place(small.hot));
    assert.ok((await caption(view)).startsWith(`step ${step} · ${role} · 2 ranks`));
  }
  assert.equal((await choicesIn(view.page)).get("color"), null);
  for (let left = await findings.count(); left > 0; left--) await view.page.goBack();
  await view.settled();
  assert.match(await caption(view), place(small.dead));
  const worst = Math.max(...small.layers.flatMap(({ loads }) => ratios(loads))) - 1;
  assert.equal((await tableRows(view, "Layers"))[0][4], worst.toFixed(2));
  assert.equal((await tableRows(view, "Ranks")).length, 2 * 2 * 2);
  assert.equal((await tableRows(view, "Steps and roles")).length, 2 * 2);
});

test("a busy rank's finding opens the step in which it is busy, and not the one with the worst layer", async (open) => {
  const int = (value) => ({ type: "int", value });
  const dump = (step, rank, layers) => {
    const call = (loads) => ({ input_kwargs: { group_list: loads.map(int), group_list_type: int(1) } });
    const calls = layers.map((loads, i) => [`NPU.npu_grouped_matmul.${i}.forward`, call(loads)]);
    return [
      `step_${step}/${ROLE}/rank${rank}/dump.json`,
      JSON.stringify({ data: Object.fromEntries(calls) }),
    ];
  };
  // prettier-ignore
  const input = writeFiles([
    dump(1, 0, [[190, 210], [110, 90]]), dump(1, 1, [[790, 810], [1000, 900]]),
    dump(2, 0, [[400, 500], [600, 500]]), dump(2, 1, [[1000, 100], [400, 500]]),
  ]);
  const view = await open(pageOf({ input }, ["preset=heatmap"]), { fragment: "#show=1" });
  assert.match(
    await caption(view),
    /^step 1 .* rank 1 · layer 1.* its rank has 1.71× the mean rank's tokens/s,
  );
  assert.deepEqual((await printed(view)).flat(), ["190", "210", "110", "90", "790", "810", "1,000", "900"]);
});

test("drift is listed by step, and drawn by expert", async (open) => {
  const view = await open(smallPage);
  const changes = [0, 1, 2].map((layer) => {
    const [before, after] = [1, 2].map((step) => ratios(loadsOf(small, { step, role: ROLE, layer })));
    return after.map((ratio, expert) => ratio - before[expert]);
  });
  const drifts = changes.map((row) => (100 * total(row.map(Math.abs))) / (2 * row.length));
  const [role, from, to, mean, , layer] = (await tableRows(view, "Drift"))[0];
  assert.deepEqual([role, from, to, layer], [ROLE, "1", "2", String(drifts.indexOf(Math.max(...drifts)))]);
  assertNear(parseFloat(mean), total(drifts) / drifts.length, 0.051);

  await view.page.locator('[role="tabpanel"] tbody button').first().click();
  const shown = (await printed(view)).flat().map((text) => parseFloat(text.replace("−", "-")));
  changes.flat().forEach((change, i) => assertNear(shown[i], change, 0.0051));
  await view.choose("Step", "Step 1");
  await view.text(/^No previous step$/);
});

test("a hot expert stays visible among more rows than pixels, and every row can be reached", async (open) => {
  const large = demo({ steps: 1, stages: 1, ranks: 16, layers: 60, experts: 256 });
  const view = await open(pageOf(large), { fragment: "#rows=rank" });
  await view.page.getByText("Cells that share a pixel").waitFor();
  const mark = await view.page.locator(".mark.pinned").boundingBox();
  const [x, y] = [Math.floor(mark.x + mark.width / 2), Math.floor(mark.y + mark.height / 2)];
  const column = await Promise.all([-1, 0, 1].map((down) => view.color({ x, y: y + down })));
  assert.ok(column.includes(VIRIDIS_ENDS[1]), String(column));
  const hottest = Math.max(...large.layers.map(({ loads }) => Math.max(...ratios(loads)))).toFixed(2);
  const tooltip = await view.hover({ x, y: y - 1 + column.indexOf(VIRIDIS_ENDS[1]) });
  assert.match(
    tooltip,
    new RegExp(`^Expert ${large.hot.expert} .* layer ${large.hot.layer} .* mean ${hottest}×`),
  );

  await view.choose("Row size", "Readable rows");
  await view.page.$eval(".chart", (node) => node.scrollTo(0, node.scrollHeight));
  assert.match(await view.hover(await view.text(/^59$/)), /rank 15 · layer 59/);

  await view.page.$eval(".chart", (node) => node.scrollTo(0, node.scrollHeight / 2));
  const topRow = async () => /rank \d+ · layer \d+/.exec(await view.hover(await view.text(/^\d\.\d\d$/)))[0];
  const url = await settledUrl(view.page);
  assert.match(await topRow(), /^rank [78] /);
  await openAfresh(view.page, url, { width: 1280, height: 700 });
  assert.match(await topRow(), /^rank [78] /, "a link keeps the rows on screen");
});

test("a damaged layer is shown as lost, a role is only text, and a senseless link is ignored", async (open) => {
  const odd = demo({ steps: 1, stages: 1, ranks: 1, layers: 3, experts: 8 });
  const role = "<img src=x onerror=alert(1)>";
  const folder = join(odd.input, "step_1", role);
  renameSync(join(odd.input, "step_1", ROLE), folder);
  for (const call of [3, 4, 5]) {
    const file = `NPU.npu_grouped_matmul.${call}.forward.kwargs.group_list.pt`;
    writeFileSync(join(folder, "step0/rank0/dump_tensor_data", file), "PK");
  }
  const fragment = "#cell=9,9,9&step=x&rank=-1&layer=99&color=change&rows=sum";
  const view = await open(pageOf(odd, [], 4), { fragment });
  assert.match(await view.page.getByRole("alert").innerText(), /incomplete/);
  assert.equal((await cells(view)).length, 2);
  const tooltip = await view.hover(await view.text(/^lost$/));
  assert.ok(tooltip.includes(`${role} · rank 0 · layer 1 This layer is lost`), tooltip);
  assert.equal(await view.page.locator("img").count(), 0);
});

test("a saved picture says its finding, its filters and the chosen cell", async (open) => {
  const view = await open(smallPage, { fragment: "#show=1" });
  await view.choose("Rank", "Rank 1");
  const { name, text } = await savedPictureText(view.page);
  const { expert, layer } = small.hot;
  assert.equal(name, "gmm_heatmap_view.png");
  assert.match(text, new RegExp(`Expert imbalance: Expert ${expert} of layer ${layer} gets`));
  assert.match(text, new RegExp(`Filtered to step \\d, role ${ROLE}, rank 1\\.`));
  assert.match(text, new RegExp(`Marked in red: .* rank 1 · layer ${layer}\\. Expert ${expert} has`));
});

test("a short band numbers more than its first layer", async (open) => {
  const file = pageOf(demo({ steps: 3, stages: 3, ranks: 2, layers: 12, experts: 8 }));
  const view = await open(file, { viewport: { width: 1366, height: 768 } });
  assert.equal((await view.texts()).filter(({ text }) => text === "10").length, 9);
});
