import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import zlib from "node:zlib";

import { assertFitsSchema, build, demo, folderWith, rlinsight, root } from "./harness.mjs";

const flameOf = (folder, ...args) => rlinsight(`input.path=${folder}`, "preset=flame", ...args);
const flame = (files, ...args) => flameOf(folderWith(files), ...args);
const table = (run) =>
  Object.fromEntries(run.summary().flame.functions.map((one) => [one.name, [one.self, one.total]]));
const codes = (run) => run.summary().diagnostics.map((one) => one.code);

// Every format below holds the same profile: main 1, main > walk 2, main > walk > walk 3.
const TABLE = { main: [1, 6], walk: [5, 5] };
const FOLDED =
  "main (a.py:1) 1\nmain (a.py:2);walk (a.py:7) 2\nmain (a.py:3);walk (a.py:8);walk (a.py:7) 3\n";
const STEPS = [
  [0, "O", 0],
  [1, "O", 1],
  [3, "O", 1],
  [6, "C", 1],
  [6, "C", 1],
  [6, "C", 0],
];
const FRAMES = [
  { name: "main", file: "a.py", line: 1, col: null },
  { name: "walk", file: "a.py" },
];
const speedscope = (profile) =>
  JSON.stringify({ profiles: [{ name: 'Thread 1 "MainThread"', ...profile }], shared: { frames: FRAMES } });
const SAMPLED = {
  type: "sampled",
  unit: "seconds",
  samples: [[0], [0, 1], [0, 1, 1]],
  weights: [0.001, 0.002, 0.003],
};
const box = (title, x, width, y) =>
  `<g><title>${title} (${width} samples, 1%)</title><rect x="0%" y="${y}" fg:x="${x}" fg:w="${width}"/></g>`;
const svg = (y) =>
  `<svg xmlns:fg="x">${box("walk (a.py:7)", 3, 3, y(3))}${box("walk (a.py:8)", 1, 5, y(2))}${box("main (a.py:1)", 0, 6, y(1))}${box("all", 0, 6, y(0))}</svg>`;
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

const FORMATS = {
  folded: ["samples", FOLDED],
  "folded, saved on Windows": ["samples", `\uFEFF${FOLDED.replaceAll("\n", "\r\n")}`],
  "folded, redirected by PowerShell into UTF-16": ["samples", utf16(FOLDED.replaceAll("\n", "\r\n"))],
  "folded in big-endian UTF-16, and gzipped": ["samples", zlib.gzipSync(utf16(FOLDED).swap16())],
  "folded files that were joined with their marks": ["samples", FOLDED.replace(/^main/gm, "\uFEFFmain")],
  "folded, with carriage returns alone": ["samples", FOLDED.replaceAll("\n", "\r")],
  "folded and gzipped": ["samples", zlib.gzipSync(FOLDED)],
  "folded with processes and threads": [
    "samples",
    FOLDED.replace(/^main/gm, 'process 1:"python -c a;b";thread (1): MainThread;main'),
  ],
  "folded with line breaks in its commands": [
    "samples",
    FOLDED.replace(
      /^main/gm,
      'process 1:"sh -c a\nb";process 2:"python -c x = 1\n\nif x:\n  y; z\nrun()";thread (2): MainThread;main',
    ),
  ],
  "torch's exported stacks": [
    "ms",
    "a.py(1):_main 1000\na.py(1):_main;a.py(7):_walk 500\na.py(1):_main;a.py(7):_walk 1500\na.py(1):_main;a.py(7):_walk;a.py(7):_walk 3000\n",
  ],
  "torch's exported stacks, leaf first": [
    "ms",
    "a.py(1):_main 1000\na.py(7):_walk;a.py(1):_main 2000\na.py(7):_walk;a.py(7):_walk;a.py(1):_main 3000\n<built-in_function_len>;a.py(1):_main 0\n",
  ],
  Austin: [
    "ms",
    "# austin: 3.7.0\n# interval: 100\n# mode: wall\n\nP1;T0:1;a.py:main:1 1000\nP1;T0:1;a.py:main:2;a.py:walk:7 2000\nP1;T0:2;a.py:main:3;a.py:walk:8;a.py:walk:7 3000\n\n# duration: 6000\n",
  ],
  "Austin with full metrics, and no header": [
    "ms",
    "P1;T1;a.py:main:1 1000,0,0\nP1;T1;a.py:main:2;a.py:walk:7 2000,1,-4096\nP1;T1;a.py:main:3;a.py:walk:8;a.py:walk:7 3000,0,64\n",
  ],
  "Austin 2": [
    "ms",
    "P1;T7f;main (a.py);L1 1000\nP1;T7f;main (a.py);L2;walk (a.py);L7 2000\nP1;T7f;main (a.py);L3;walk (a.py);L8;walk (a.py);L7 3000\n",
  ],
  "Austin's memory": [
    "bytes",
    "# austin: 3.7.0\n# mode: memory\nP1;T0:1;a.py:main:1 1\nP1;T0:1;a.py:main:1 -9\nP1;T0:1;a.py:main:2;a.py:walk:7 5\n",
  ],
  "sampled speedscope": ["ms", speedscope(SAMPLED)],
  "speedscope in UTF-16": ["ms", utf16(speedscope(SAMPLED))],
  "evented speedscope": [
    "ms",
    speedscope({
      type: "evented",
      unit: "milliseconds",
      events: STEPS.map(([at, type, frame]) => ({ type, at, frame })),
    }),
  ],
  "a Chrome trace": [
    "ms",
    JSON.stringify(
      STEPS.map(([at, type, frame]) => ({
        args: { filename: "a.py", line: 1 },
        cat: "py-spy",
        name: FRAMES[frame].name,
        ph: type === "O" ? "B" : "E",
        pid: 1,
        tid: 2 ** 40,
        ts: at * 1000,
      })),
    ),
  ],
  "an SVG that hangs": ["samples", svg((depth) => 52 + 16 * depth)],
  "an SVG that splits a command at its semicolon": [
    "samples",
    svg((depth) => (depth ? 48 : 0) + 16 * depth).replace(
      "</svg>",
      `${["process 1:&quot;python -c a", " b&quot;", "thread (1): MainThread"].map((title, row) => box(title, 0, 6, 16 + 16 * row)).join("")}</svg>`,
    ),
  ],
  "an SVG that an editor wrote again": [
    "samples",
    svg((depth) => 16 * depth)
      .replaceAll('"', "'")
      .replaceAll("walk", "w&#97;lk"),
  ],
  "an SVG that stands": ["samples", svg((depth) => 100 - 16 * depth)],
};

for (const [name, [unit, content]] of Object.entries(FORMATS)) {
  test(`${name}: found by content, with recursion counted once`, () => {
    const run = rlinsight(`input.path=${folderWith({ "profile.txt": content })}`);
    assert.equal(run.code, 0, run.stderr);
    assert.deepEqual(table(run), TABLE);
    assert.equal(run.summary().flame.unit, unit);
    assert.deepEqual(
      run.summary().flame.functions.map((one) => one.file),
      ["a.py", "a.py"],
    );
    assert.deepEqual(codes(run), []);
  });
}

test("a line that is cut inside its command is counted, and does not take the next one with it", () => {
  const run = flame({
    "cut.txt": `process 1:"pyth\n${FOLDED.replace(/^main/gm, 'process 1:"python";main')}process 1:"py`,
  });
  assert.deepEqual(table(run), TABLE);
  assert.deepEqual(
    run.summary().diagnostics.map(({ code, count }) => [code, count]),
    [["bad_record", 2]],
  );
});

test("a cut command takes no stack of the next file with it, and shows none of its own lines", () => {
  const run = flame({ "cut.txt": `process 1:"sh -c a\nsecret 5\n${FOLDED}` });
  assert.deepEqual(
    [table(run), run.summary().diagnostics.map(({ code, count }) => [code, count])],
    [TABLE, [["bad_record", 2]]],
  );
});

test("a corrupt frame costs only itself", () => {
  const folded = rlinsight(
    `input.path=${folderWith({ "a.txt": `main (a.py:1);\0\0\x01 (x.py:0) 9\n${FOLDED}` })}`,
  );
  assert.deepEqual([folded.code, table(folded), codes(folded)], [4, TABLE, ["bad_record"]]);
  const frames = ["main", "damaged", "walk"].map((name) => ({ name, file: "a.py" }));
  const text = JSON.stringify({
    profiles: [{ ...SAMPLED, samples: [[0], [0, 1], [0, 2]] }],
    shared: { frames },
    exporter: "py-spy@0.4.0",
  });
  const json = flame({ "a.json": text.replace('"name":"damaged"', "\0\0\0") });
  assert.deepEqual([json.code, table(json)], [4, { main: [1, 6], "(frame lost)": [2, 2], walk: [3, 3] }]);
  const drawn = flame({
    "a.svg": `<svg xmlns:fg="x">${box("all", 0, 6, 0)}${box("a", 0, 4, 16).replace("<title>", "")}${box("b", 4, 2, 16)}${box("c", 0, 3, 32)}</svg>`,
  });
  assert.deepEqual([drawn.code, drawn.summary().flame.total, table(drawn).c], [4, 6, [3, 3]]);
});

test("py-spy's Chrome trace is cut if it stops between events, and its open calls last until then", () => {
  const event = (name, tid, ts) => JSON.stringify({ cat: "py-spy", ph: "B", name, pid: 1, tid, ts });
  for (const end of ["", ","]) {
    const run = flame({ "a.json": `[${event("main", 1, 0)},${event("other", 2, 4000)}${end}` });
    assert.deepEqual([run.code, codes(run), table(run)], [4, ["cut_file"], { main: [4, 4] }]);
  }
});

test("an empty export of stacks names its cause", () => {
  const folder = folderWith({ "stacks.txt": "" });
  for (const run of [
    rlinsight(`input.path=${folder}`),
    flameOf(folder),
    flameOf(path.join(folder, "stacks.txt")),
  ])
    assert.match(run.stderr, /stacks\.txt: the file is empty\. torch's export_stacks .*verbose=True/);
});

test("threads of one name stay apart", () => {
  const threads = (files) =>
    flame(files, "flame.visualizer.type=folded")
      .read("flame.folded")
      .match(/(?<="thread":")[^"]*/g);
  assert.deepEqual(threads({ "a.txt": "thread (10): pool;a;b 1\nthread (9): pool;a;b 2\n" }), [
    "pool",
    "pool #2",
  ]);
  const profiles = [1, 2].map((id) => ({ ...SAMPLED, name: `Thread ${id} "pool"` }));
  assert.deepEqual(threads({ "a.json": JSON.stringify({ profiles, shared: { frames: FRAMES } }) }), [
    "pool",
    "pool #2",
  ]);
});

test("unrelated files are passed over, unless the user names one", () => {
  const folder = folderWith({
    "profile.txt": FOLDED,
    "log.txt": "step 1 done; loss 3\nstep 2 done; loss 2\n",
    "table.txt": "1;2;a 3\n4;5;b 6\n",
    "logo.svg": "<svg><title>logo (3 samples, 1%)</title></svg>",
    "config.json": '{"profiles": []}',
  });
  for (const run of [rlinsight(`input.path=${folder}`), flameOf(folder)])
    assert.deepEqual([table(run), codes(run)], [TABLE, []]);
  assert.match(
    flameOf(path.join(folder, "logo.svg")).stderr,
    /logo\.svg: it holds neither stacks nor a trace/,
  );
});

test("unreadable lines are counted, and the rest is kept", () => {
  const run = flame({ "a.txt": `${FOLDED}main;walk\nmain;walk -4\nmain;walk nan\n` });
  assert.equal(run.code, 4);
  assert.deepEqual(table(run), TABLE);
  assert.match(run.stderr, /a\.txt: 3 lines could not be read; the first is line 4/);
});

test("a cut file of any format is a loss", () => {
  for (const name of ["sampled speedscope", "a Chrome trace", "an SVG that hangs"]) {
    const run = flame({ "whole.txt": FOLDED, "cut.txt": FORMATS[name][1].slice(0, -40) });
    assert.equal(run.code, 4, name);
    assert.match(run.stderr, /cut\.txt/);
  }
});

test("a damaged or cut box of an SVG costs only that box", () => {
  const [all, main, walk, rest] = [
    box("all", 0, 6, 0),
    box("main", 0, 6, 16),
    box("walk", 0, 2, 32),
    box("rest", 2, 3, 32),
  ];
  const damaged = flame({
    "a.svg": `<svg xmlns:fg="x">${all}${main}${walk.replace("<rect", "<<")}${rest}</svg>`,
  });
  assert.deepEqual([table(damaged), codes(damaged)], [{ main: [3, 6], rest: [3, 3] }, ["bad_record"]]);
  const cut = flame({
    "a.svg": `<svg xmlns:fg="x">${all}${main}${walk}${rest.slice(0, rest.indexOf("fg:x"))}`,
  });
  assert.deepEqual(
    [table(cut), codes(cut).sort()],
    [{ main: [4, 6], walk: [2, 2] }, ["bad_record", "cut_file"]],
  );
});

test("an SVG whose title has a bare < keeps that box", () => {
  const run = flame({
    "a.svg": `<svg xmlns:fg="x">${box("all", 0, 6, 0)}${box("<module>", 0, 6, 16)}${box("walk", 0, 2, 32)}</svg>`,
  });
  assert.deepEqual([table(run), codes(run)], [{ "<module>": [4, 6], walk: [2, 2] }, []]);
});

test("a stack of 10,000 frames reaches every output", () => {
  const line = `${Array.from({ length: 10_000 }, (_, depth) => `f${depth % 5000} (deep.py)`).join(";")} 7\n`;
  const run = flame({ "deep.txt": line }, "flame.visualizer.type=[html,svg,folded]");
  assert.equal(run.code, 0, run.stderr);
  assert.deepEqual(
    [table(run).f0, table(run).f4999],
    [
      [0, 7],
      [7, 7],
    ],
  );
  assert.equal(run.read("flame.folded"), line);
});

test("unlike units are never added silently", () => {
  const timed = flame({ "a.txt": FOLDED, "b.json": speedscope(SAMPLED) });
  assert.deepEqual([timed.summary().flame.total, codes(timed)], [66, ["sample_rate_assumed"]]);
  const sized = flame({ "a.txt": FOLDED, "b.json": speedscope({ ...SAMPLED, unit: "bytes" }) });
  assert.deepEqual([sized.code, table(sized), codes(sized)], [4, TABLE, ["unlike_units"]]);
});

test("paths give the rank, step and stage that filters choose", () => {
  const folder = folderWith({
    "step1/update_actor/rank0.txt": "a;b 1\n",
    "step2/rank1/actor_update.txt": "a;b 2\n",
    "other.txt": "a;b 4\n",
  });
  const total = (...args) => flameOf(folder, ...args).summary().flame.total;
  assert.deepEqual(
    [
      total(),
      total("input.rank_list=1"),
      total("flame.parser.step=1"),
      total("flame.parser.role=update_actor"),
    ],
    [7, 2, 1, 3],
  );
  assert.deepEqual(codes(flameOf(folder, "input.rank_list=1")), ["stacks_unlabelled"]);
});

test("a trace gives host time and its idle part, only on request", () => {
  const event = (cat, name, ts, dur, pid = 9) => ({
    ph: "X",
    cat,
    name,
    pid,
    tid: pid,
    ts: ts * 1000,
    dur: dur * 1000,
  });
  const traceEvents = [
    event("python_function", "a.py(1): main", 1, 10),
    event("cpu_op", "aten::mm", 2, 4),
    event("kernel", "gemm", 3, 5, 0),
  ];
  const folder = folderWith({ "trace.json": JSON.stringify({ traceEvents }) });
  assert.deepEqual(table(flameOf(folder)), { main: [6, 10], "aten::mm": [4, 4] });
  assert.equal(flameOf(folder).summary().flame.idle_total, 5);
  assert.deepEqual(table(flameOf(folder, "flame.parser.idle_only=true")), {
    main: [4, 5],
    "aten::mm": [1, 1],
  });
  assert.equal(rlinsight(`input.path=${folder}`).summary().flame, undefined);
  assert.match(
    flame({ "a.txt": FOLDED }, "flame.parser.idle_only=true").stderr,
    /no stack of its 1 file passes flame\.parser\.idle_only/,
  );
});

test("an earlier report is a baseline through its folded text, and is no input", () => {
  const earlier = flame({ "a.json": speedscope(SAMPLED) }, "flame.visualizer.type=folded");
  const folder = folderWith({ "a.json": speedscope({ ...SAMPLED, weights: [0.004, 0, 0] }) });
  fs.cpSync(earlier.out, path.join(folder, "report"), { recursive: true });
  const run = flameOf(folder, `baseline.path=${earlier.out}/summary.json`);
  const { total, baseline_total: before, functions } = run.summary().flame;
  assert.deepEqual([total, before, codes(run)], [4, 6, ["earlier_output"]]);
  assert.deepEqual(
    functions.map((one) => [one.name, one.total, one.baseline_total]),
    [
      ["main", 4, 6],
      ["walk", 0, 5],
    ],
  );
});

test("pyinstrument's [self] is its caller's own time", () => {
  const events = [
    [0, "O", 0],
    [0, "O", 1],
    [0, "O", 3],
    [2, "C", 3],
    [2, "C", 1],
    [2, "O", 2],
    [7, "C", 2],
    [7, "C", 0],
  ].map(([at, type, frame]) => ({ at, type, frame }));
  const frames = [
    { name: "main", file: "a.py" },
    { name: "walk", file: "a.py" },
    { name: "[self]", file: null },
    { name: "[self]", file: "a.py" },
  ];
  const run = flame({
    "a.json": JSON.stringify({
      shared: { frames },
      profiles: [{ type: "evented", unit: "milliseconds", events }],
    }),
  });
  assert.deepEqual(
    run.summary().flame.functions.map((one) => [one.name, one.self, one.total]),
    [
      ["main", 5, 7],
      ["walk", 2, 2],
    ],
  );
});

test("counts of samples have commas, whole or not", () => {
  const run = flame({ "a.folded": "main;walk 1234567.5\nmain;rest 2000\nmain;step 999\n" });
  for (const text of [/1,237,566\.5 samples/, /walk +1,234,567\.5 /, /rest +2,000 /, /step +999 /])
    assert.match(run.stdout, text);
});

test("a module loses its instance's number, and keeps its class's", () => {
  const run = flame({
    "a.folded": "nn.Module: Block_1_0 4\nnn.Module: Block_1_1 1\nnn.Module: Block_2_0 2\n",
  });
  assert.deepEqual(
    run.summary().flame.functions.map((one) => [one.name, one.total]),
    [
      ["nn.Module: Block_1", 5],
      ["nn.Module: Block_2", 2],
    ],
  );
});

test("a command that never closes is reported, or counts as no frame", () => {
  const folded = flame({ "a.folded": 'main;walk 2\nprocess 7:";main;walk 5\n' });
  assert.deepEqual([folded.code, codes(folded), folded.summary().flame.total], [4, ["bad_record"], 2]);
  const frames = [{ name: 'process 7:"python' }];
  const open = flame({
    "a.json": JSON.stringify({
      shared: { frames },
      profiles: [{ type: "sampled", unit: "none", samples: [[0]], weights: [3] }],
    }),
  });
  assert.deepEqual(
    open.summary().flame.functions.map((one) => [one.name, one.total]),
    [["(no frame)", 3]],
  );
});

test("a recording named flame.txt counts beside a summary.json", () => {
  assert.equal(flame({ "flame.txt": "main;walk 5\n", "summary.json": "{}" }).summary().flame.total, 5);
});

test("the demo's planted plumbing is found, whatever pipeline.jobs is", () => {
  const { folder, truth } = demo("stacks");
  const healthy = demo("stacks", "--healthy");
  const [one, three] = [1, 3].map((jobs) =>
    flameOf(folder, `pipeline.jobs=${jobs}`, `baseline.path=${healthy.folder}`),
  );
  const summary = one.summary();
  assertFitsSchema(summary);
  assert.deepEqual(
    [summary.flame.total, summary.flame.baseline_total, summary.flame.synthetic],
    [truth.samples, healthy.truth.samples, true],
  );
  assert.equal(table(one).prepare_batch[1], truth.prepare_batch_samples);
  assert.equal(one.read("flame.html"), three.read("flame.html"));
});

test("the example runs on demo data", () => {
  const cwd = folderWith();
  const run = spawnSync("bash", [path.join(root, "examples/flame_exec.sh")], {
    cwd,
    env: { PATH: process.env.PATH, RLINSIGHT_BUILD: build },
    encoding: "utf8",
  });
  assert.equal(run.status, 0, run.stderr);
  assert.ok(fs.existsSync(path.join(cwd, "output/flame.html")));
});

test("the summaries open on the larger change from the baseline, or say that there is none", () => {
  const before = folderWith({ "p.txt": "main;pad 60\nmain;gemm 30\nmain;load 10\n" });
  const run = flame({ "p.txt": "main;pad 10\nmain;gemm 30\nmain;load 10\n" }, `baseline.path=${before}`);
  const spots = run
    .summary()
    .flame.hot_spots.slice(0, 2)
    .map(({ kind, name }) => [kind, name]);
  assert.deepEqual(spots, [
    ["most_decline", "pad"],
    ["most_growth", "gemm"],
  ]);
  for (const text of [run.stdout, run.read("summary.md")])
    assert.match(
      text,
      /holds 50 samples, against 100 samples.*pad lost.*20\.0%.*60\.0%.*gemm gained.*Hot spots/s,
    );
  assert.match(
    flameOf(before, `baseline.path=${before}`).stdout,
    /no\s+function's\s+own\s+share\s+changed/,
  );
});

test("flame.folded keeps the replicas apart", () => {
  const files = {
    "rollout_replica_0/rank0.txt": "main;walk 1\n",
    "rollout_replica_2/rank0.txt": "main;walk 2\n",
  };
  const stored = flame(files, "flame.visualizer.type=folded").read("flame.folded");
  const again = flame({ "p.folded": stored }, "flame.visualizer.type=folded").read("flame.folded");
  assert.deepEqual(
    again.match(/"replica": ?\d+/g).map((text) => text.at(-1)),
    ["0", "2"],
  );
});
