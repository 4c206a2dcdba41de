// The Operators tab, and the operators in the Baseline tab. Times are milliseconds.
import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { allReduce, annotation, kernel, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const BF16 = "c10::BFloat16";
const MARKUP = "my::<img src=x onerror=alert(1)>";
const MILLION = [1000, 1000];

let correlation = 0;

/** An operator that launches one kernel. */
function call(name, dims, kernelName, start, length) {
  const ids = { correlation: ++correlation, "External id": correlation };
  const shapes = dims && { "Input Dims": dims, "Input type": dims.map(() => BF16) };
  return [
    { ...annotation(name, start, 0.01), cat: "cpu_op", args: { ...ids, ...shapes } },
    { ...annotation("cudaLaunchKernel", start, 0.005), cat: "cuda_runtime", args: ids },
    { ...kernel(kernelName, start, length), args: { device: 0, stream: 7, ...ids } },
  ];
}

const product = (m, n, k, start, length) =>
  call(
    "aten::mm",
    [
      [m, k],
      [k, n],
    ],
    "gemm_kernel",
    start,
    length,
  );

function onDevice(name, [file, text]) {
  return [file, JSON.stringify({ deviceProperties: [{ id: 0, name }], ...JSON.parse(text) })];
}

/**
 * One step of two ranks. In update_actor (0-100), each runs:
 *    0-20   two products of 8e12 FLOPs, at 800 TFLOP/s, in a module
 *   20-80   a product of 6.0012e12 FLOPs whose n is unaligned: 50 ms on rank 0, and 60 on rank 1
 *   80-90   a multiplication of 1e9 elements (6e9 bytes) for 4 ms, a copy (4e9 bytes) for 2, an unknown operator
 *           for 3, and a kernel without an operator for 1
 *   90-100  an all-reduce
 * compute_log_prob (200-210) has one product without shapes. The device does 1,000 TFLOP/s and 3,000 GB/s.
 */
function plantedOperators(device = "Synthetic GPU") {
  const billion = [1000, ...MILLION];
  const capture = (rank) =>
    trace({ rank, ranks: 2 }, [
      annotation("update_actor", 0, 100),
      { ...annotation("nn.Module: Linear_0", 0, 15), cat: "python_function" },
      ...product(20_000, 20_000, 10_000, 0, 10),
      ...product(20_000, 20_000, 10_000, 10, 10),
      ...product(30_000, 10_002, 10_000, 20, 50 + 10 * rank),
      ...call("aten::mul", [billion, billion], "vectorized_elementwise_kernel", 80, 4),
      ...call("aten::copy_", [billion, billion], "direct_copy_kernel", 84, 2),
      ...call(MARKUP, [MILLION], "mystery", 86, 3),
      kernel("lone_softmax", 89, 1),
      allReduce(90, 10),
      annotation("compute_log_prob", 200, 10),
      ...call("aten::mm", null, "gemm_kernel", 200, 10),
    ]);
  return writeFiles([0, 1].map((rank) => onDevice(device, capture(rank))));
}

const file = writePage(plantedOperators());

/** The rows of a section's table, with only the named columns. */
async function cells(view, section, ...titles) {
  const region = view.page.getByRole("tabpanel").getByRole("region", { name: section, exact: true });
  await region.waitFor();
  const all = await region.locator("th").allTextContents();
  return (await view.rows(section)).map((row) => titles.map((title) => row[all.indexOf(title)]));
}

const textOf = (view, name) => view.page.getByRole("region", { name, exact: true }).innerText();

/** Where a plot with two log axes has a value, read off its ticks. */
async function plotPoint(view, label, x, y) {
  const canvas = view.page.getByRole("img", { name: label });
  await canvas.scrollIntoViewIfNeeded();
  await view.settled();
  const [texts, box] = await Promise.all([canvas.evaluate((node) => node.texts), canvas.boundingBox()]);
  const ticks = texts
    .map((one) => ({ ...one, value: Number(one.text.replace(",", "")) }))
    .filter(({ value }) => value);
  const place = (axis, [first, second], value) =>
    box[axis] +
    first[axis] +
    ((second[axis] - first[axis]) * Math.log(value / first.value)) / Math.log(second.value / first.value);
  const point = { x: place("x", ticks.slice(0, 2), x), y: place("y", ticks.slice(-2), y) };
  return { point, texts: texts.map(({ text }) => text) };
}

test("classes, operators and shapes have the planted figures, and the URL keeps the choices", async (open) => {
  const view = await open(file, { fragment: "#tab=operators" });
  const { page } = view;
  // 44.0024e12 FLOPs in 200 ms of devices; 162 of the 170 ms outside communication are modelled.
  assert.deepEqual(
    await cells(
      view,
      "Device time by class",
      "Stage",
      "Per step and device",
      "TFLOP/s",
      "Of the peak",
      "Modelled",
    ),
    [
      ["actor_update", "95.0 ms", "220", "22.0%", "95.3%"],
      ["actor_compute_log_prob", "10.0 ms", "–", "–", "–"],
    ],
  );
  assert.deepEqual(
    await cells(
      view,
      "Operators",
      "Operator",
      "Total",
      "Per step and device",
      "Share",
      "Calls",
      "Mean call",
      "TFLOP/s",
    ),
    [
      ["aten::mm", "150 ms", "75.0 ms", "78.9%", "6", "25.0 ms", "293"],
      ["ncclDevKernel_AllReduce_Sumkernel", "20.0 ms", "10.0 ms", "10.5%", "2", "10.0 ms", "–"],
      ["aten::mul", "8.00 ms", "4.00 ms", "4.2%", "2", "4.00 ms", "0.25"],
      [MARKUP, "6.00 ms", "3.00 ms", "3.2%", "2", "3.00 ms", "–"],
      ["aten::copy_", "4.00 ms", "2.00 ms", "2.1%", "2", "2.00 ms", "–"],
      ["lone_softmaxkernel", "2.00 ms", "1.00 ms", "1.1%", "2", "1.00 ms", "–"],
    ],
  );
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.getByRole("columnheader", { name: "Backward" }).count(), 0);

  const bar = page.getByRole("button", { name: "matrix products: 78.9%" });
  assertNear((await bar.boundingBox()).width / (await bar.locator("..").boundingBox()).width, 0.789, 0.02);
  await bar.click();
  assert.deepEqual(await cells(view, "Operators", "Operator"), [["aten::mm"]]);
  await view.press("aten::mm");
  await page.reload();
  assert.deepEqual(
    await cells(view, "Operators", "Shape", "TFLOP/s", "Of its roofline", "Time lost", "Likely reason"),
    [
      ["m=30000 n=10002 k=10000 bf16", "109", "10.9%", "98.0 ms", "10002 is no multiple of 8"],
      ["m=20000 n=20000 k=10000 bf16", "800", "80.0%", "8.00 ms", "–"],
    ],
  );
  await page.getByLabel("Filter the rows").fill("BF16 n=20000");
  await page.getByLabel("Rows shown").getByText("1 of 5 rows: 40.0 ms, 21.1%").waitFor();
  await page.goBack();
  await page.getByLabel("Rows shown").getByText("1 of 6 rows: 150 ms").waitFor();

  await view.choose("Grouping", "By module");
  assert.deepEqual(await view.rows("Operators"), [["Linear", "40.0 ms", "20.0 ms", "21.1%"]]);

  await view.choose("Stage", "actor_compute_log_prob");
  assert.match(await textOf(view, "Operators"), /no shapes\. .* record_shapes=True/);
  assert.equal(await page.getByRole("img", { name: "Roofline plot" }).count(), 0);
});

test("a finding leads to the longest call and to the shapes, and the roofline to a row", async (open) => {
  const view = await open(file, { atTop: true });
  const { page } = view;
  await view.press("Slow operator");
  await page.getByRole("tab", { name: "Operators", selected: true }).waitFor();
  assert.match(await view.marked(), /^Marked rank 1: 60.0 ms/);
  await view.text(/^gemm_kernel/);
  await page.goBack();
  await page
    .locator(".findings li", { hasText: "Slow operator" })
    .locator("details")
    .evaluate((fold) => (fold.open = true));
  await view.press("List the shapes by time lost");
  assert.deepEqual((await cells(view, "Operators", "Time lost")).flat(), [
    "98.0 ms",
    "8.00 ms",
    "4.00 ms",
    "1.33 ms",
    "–",
  ]);

  const { point, texts } = await plotPoint(view, "Roofline plot", 1 / 6, 0.25);
  assert.ok(texts.includes("bf16: 1,000 TFLOP/s") && texts.includes("memory: 3,000 GB/s"), String(texts));
  assert.match(await view.hover(point), /^aten::mul .* of its roofline 50.0% \(memory\)/);
  assert.match(
    await textOf(view, "Roofline"),
    /Not drawn: 1 shape without FLOPs, .* \(4.00 ms, .* and 1 shape whose/,
  );
  await page.mouse.click(point.x, point.y);
  const selected = page.locator(".listing tr[aria-current]");
  assert.match(await selected.innerText(), /^aten::mul/);
  assert.ok(await view.isInSight(selected));
  await selected.getByTitle("Show this call on rank 0").click();
  await view.text(/^vectorized_elementwise_kernel/);
  assert.match(await view.marked(), /^Marked rank 0: 4.00 ms/);
});

test("a roof is drawn only where the device's figures are known", async (open) => {
  const unknown = await open(writePage(plantedOperators("Abacus 9")), { fragment: "#tab=operators" });
  assert.match(
    await textOf(unknown, "Roofline"),
    /no roof, since the peaks of Abacus 9 .* timeline.parser.device/,
  );
  assert.doesNotMatch(String((await plotPoint(unknown, "Roofline plot", 1, 1)).texts), /bf16|memory/);

  const ascend = await open(writePage(plantedOperators("Ascend910B")), { fragment: "#tab=operators" });
  assert.match(
    await textOf(ascend, "Roofline"),
    /No roof is drawn for the memory bandwidth.*above the peak/s,
  );
  const { texts } = await plotPoint(ascend, "Roofline plot", 1, 1);
  assert.deepEqual(
    texts.filter((text) => text.includes(":")),
    ["bf16: 354 TFLOP/s"],
  );
});

test("an engine's iterations are listed by size, and shapes past the page's limit are counted", async (open) => {
  const batches = [
    ["0(0)_generation_1(1)", 10],
    ["0(0)_generation_1(1)", 12],
    ["0(0)_generation_64(64)", 20],
    ["2(4000)_generation_0(0)", 50],
    ["1(992)_generation_8(8)", 30],
  ];
  let at = 0;
  const engine = batches.flatMap(([name, length]) => {
    at += length;
    return [
      annotation(`execute_context_${name}`, at - length, length),
      kernel("decode", at - length, length / 2),
    ];
  });
  // Each rank has 1,025 shapes of its own, of which 25 are cheap.
  const training = (rank) =>
    trace({ rank, ranks: 4 }, [
      annotation("update_actor", 200, 1025),
      ...Array.from({ length: 1025 }, (_, i) =>
        product(8 * (1 + i + 1025 * rank), 64, 64, 200 + i, i < 25 ? 0.1 : 0.5),
      ).flat(),
    ]);
  const input = writeFiles([trace({ rank: 0, replica: 0 }, engine), ...[0, 1, 2, 3].map(training)]);
  const view = await open(writePage(input), { fragment: "#tab=operators&op.by=shape&op.shape=3999" });
  assert.match(await view.page.getByLabel("Rows shown").innerText(), /^4,000 rows: 2.00 s/);
  await view.page.getByText("leaves out 100 more shapes (10.0 ms, 0.5% of").waitFor();
  assert.equal(await view.page.locator(".listing tr[aria-current]:first-child").count(), 1);

  await view.page.locator(".more details").evaluate((fold) => (fold.open = true));
  await view.press("What do the engine's iterations take?");
  assert.deepEqual(
    await cells(view, "Decode iterations", "Requests", "Iterations", "Mean time", "Device busy"),
    [
      ["1", "2", "11.0 ms", "50.0%"],
      ["64", "1", "20.0 ms", "50.0%"],
    ],
  );
  assert.deepEqual(await cells(view, "Prefill iterations", "Phase", "Mean tokens", "Mean time"), [
    ["prefill", "4,000", "50.0 ms"],
    ["mixed", "1,000", "30.0 ms"],
  ]);
  assert.equal(await view.page.getByRole("img", { name: /^Time per (decode|prefill)/ }).count(), 2);
});

test("a baseline tells more calls from larger shapes and slower calls", async (open) => {
  const run = (muls, rows, copyTime) => {
    const events = [
      annotation("update_actor", 0, 100),
      ...product(rows, 1000, 1000, 0, rows / 100),
      ...Array.from({ length: muls }, (_, i) =>
        call("aten::mul", [MILLION, MILLION], "elementwise_kernel", 50 + 4 * i, 4),
      ).flat(),
      ...call("aten::copy_", [MILLION, MILLION], "direct_copy_kernel", 80, copyTime),
    ];
    return writeFiles([trace({ rank: 0 }, events)]);
  };
  const view = await open(writePage(run(4, 3000, 5), { settings: [`baseline.path=${run(2, 1000, 2)}`] }), {
    fragment: "#tab=baseline",
  });
  const columns = [
    "Operator",
    "Mostly",
    "Per call",
    "Calls",
    "More calls",
    "Larger shapes",
    "Slower per call",
  ];
  assert.deepEqual(await cells(view, "Operator changes", ...columns), [
    ["aten::mm", "larger shapes", "10.0 ms → 30.0 ms", "1", "–", "+20.0 ms", "–"],
    ["aten::mul", "more calls", "4.00 ms", "2 → 4", "+8.00 ms", "–", "–"],
    ["aten::copy_", "slower per call", "2.00 ms → 5.00 ms", "1", "–", "–", "+3.00 ms"],
  ]);
  assert.deepEqual(await cells(view, "Shape changes", "Operator", "Change"), [
    ["aten::mul", "+8.00 ms"],
    ["aten::copy_", "+3.00 ms"],
  ]);
  assert.deepEqual((await view.rows("Class changes"))[0], [
    "matrix products",
    "10.0 ms",
    "30.0 ms",
    "+20.0 ms",
    "+200.0%",
  ]);
  assert.deepEqual(await view.rows("Kernel changes"), []);
});

test("products of one weight are one row, whatever their tokens", async (open) => {
  const calls = [1000, 1100, 1200].flatMap((m, i) => product(m, 512, 256, 10 * i, 10));
  const page = writePage(writeFiles([["job/rank0.pt.trace.json", trace({ rank: 0 }, calls)[1]]]));
  const view = await open(page, { fragment: "#tab=operators&op.by=weight" });
  assert.deepEqual(await cells(view, "Operators", "Shape", "Calls", "Total"), [
    ["m=1000-1200 n=512 k=256 bf16", "3", "30.0 ms"],
  ]);
});

test("a window that holds fewer and slower calls shows no gain", async (open) => {
  const window = (length) => {
    const calls = Array.from({ length: 1000 / length }, (_, i) =>
      product(1000, 1000, 1000, i * length, length),
    );
    return writeFiles([["job/rank0.pt.trace.json", trace({ rank: 0 }, calls.flat())[1]]]);
  };
  const view = await open(writePage(window(20), { settings: [`baseline.path=${window(10)}`] }), {
    fragment: "#tab=baseline",
  });
  assert.match((await view.rows("Stage changes"))[0][0], /regressed does less work .*\(\+10\d\.\d%\)$/);
  assert.deepEqual(await cells(view, "Operator changes", "Mostly", "Change", "Per call", "Per step"), [
    ["slower per call", "+500 ms", "10.0 ms → 20.0 ms", undefined],
  ]);
});

test("a search of the chart for an operator leads to its row", async (open) => {
  const view = await open(file);
  assert.match(await view.find("aten::mul"), /^No match/);
  await view.press("Show it in the Operators tab");
  assert.deepEqual(await cells(view, "Operators", "Operator"), [["aten::mul"]]);
});
