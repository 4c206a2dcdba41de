// The heatmap from files to summary.json.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { assertFitsSchema, build, demo, folderWith, rlinsight, root } from "./harness.mjs";
import { call, name, storage, tensor, torchSave } from "./torch_files.mjs";

const DUMP = "step_7/actor_compute_log_prob/step0/rank0";
const SMALL = ["--ranks=2", "--steps=2", "--layers=3", "--experts=16"];
const key = (number, op = "NPU.npu_grouped_matmul") => `${op}.${number}.forward`;
const listFile = (number, op, dump = DUMP) =>
  `${dump}/dump_tensor_data/${key(number, op)}.kwargs.group_list.pt`;
const saved = (values) => torchSave(tensor(values));
const int = (value) => ({ type: "int", value });
const dumpJson = (data) => JSON.stringify({ task: "tensor", level: "L1", data });
const v2 = (type, data, offset = 0, shape = [data.length], strides = [1]) =>
  call("torch._utils._rebuild_tensor_v2", storage(type, data), offset, shape, strides, false, null);
const v3 = (dtype, data) =>
  call(
    "torch._utils._rebuild_tensor_v3",
    storage("torch.storage.UntypedStorage", data),
    0,
    [3],
    [1],
    false,
    null,
    name(dtype),
  );

const heatmapOf = (folder, ...args) =>
  rlinsight(`input.path=${folder}`, "heatmap.visualizer.dpi=30", ...args);
const run = (files, ...args) => heatmapOf(folderWith(files), "heatmap.visualizer.gmm_per_layer=1", ...args);
const loads = (result) => result.summary().heatmap.layers.map((layer) => layer.loads);
const places = (layers) => layers.map(({ step, role, rank }) => `${step} ${role} ${rank}`);
const rows = (layers) =>
  layers.map((one) => JSON.stringify([one.step, one.role, one.rank, one.layer, one.loads])).sort();

for (const [number, type] of ["cumulative", "counts", "pairs"].entries()) {
  test(`finds the planted loads in ${type}, with and without dump.json`, () => {
    const { folder, truth } = demo("gmm", ...SMALL, `--group-list-type=${number}`);
    for (const source of ["dump.json", "values"]) {
      const { heatmap, findings, diagnostics } = heatmapOf(folder).summary();
      assert.deepEqual(rows(heatmap.layers), rows(truth.layers));
      assert.deepEqual(heatmap.readings, [{ type, source, count: 2 * 2 * 3 * (3 + 3 + 9) }]);
      assert.equal(heatmap.calls_left_out, 2 * 2 * 3 * 6);
      assert.equal(heatmap.synthetic, source === "dump.json");
      assert.deepEqual(
        [heatmap.hottest[0].layer, heatmap.hottest[0].expert],
        [truth.hot.layer, truth.hot.expert],
      );
      assert.deepEqual(
        [heatmap.dead[0].layer, heatmap.dead[0].expert],
        [truth.dead.layer, truth.dead.expert],
      );
      assert.deepEqual(
        findings.map((one) => one.kind),
        Array(3).fill("expert_imbalance"),
      );
      assert.deepEqual(diagnostics, []);
      for (const layer of heatmap.layers)
        fs.rmSync(path.join(folder, layer.file, "dump.json"), { force: true });
    }
  });
}

test("a healthy run has no finding, fits the schema, and is the same on any number of threads", () => {
  const { folder } = demo("gmm", ...SMALL, "--healthy");
  const [one, four] = [1, 4].map((jobs) =>
    heatmapOf(folder, `pipeline.jobs=${jobs}`, "gate.rules=['heatmap.max_vio<1']"),
  );
  assert.equal(one.code, 0, one.stderr);
  assert.deepEqual(one.summary().findings, []);
  assertFitsSchema(one.summary());
  for (const file of fs.readdirSync(one.out)) assert.ok(one.read(file) === four.read(file), file);
  assert.equal(heatmapOf(folder, "gate.rules=['heatmap.max_vio<0.01']").code, 3);
});

test("reads every dtype, rebuild call, offset and stride", () => {
  const plain = {
    Long: BigInt64Array.of(5n, 1n, 3n),
    Int: Int32Array,
    Short: Int16Array,
    Char: Int8Array,
    Byte: Uint8Array,
    Double: Float64Array,
    Float: Float32Array,
  };
  const ints = () => storage("torch.IntStorage", Int32Array.of(5, 1, 3));
  const tensors = [
    ...Object.entries(plain).map(([type, array]) => v2(`torch.${type}Storage`, array.of?.(5, 1, 3) ?? array)),
    v2("torch.HalfStorage", Uint16Array.of(0x4500, 0x3c00, 0x4200)),
    v2("torch.BFloat16Storage", Uint16Array.of(0x40a0, 0x3f80, 0x4040)),
    v2("torch.ComplexFloatStorage", Float32Array.of(5, 0, 1, 0, 3, 0), 0, [3]),
    v3("torch.uint16", Uint16Array.of(5, 1, 3)),
    v3("torch.float8_e4m3fn", Uint8Array.of(0x4a, 0x38, 0x44)),
    v3("torch.float8_e5m2", Uint8Array.of(0x45, 0x3c, 0x42)),
    v2("torch.IntStorage", Int32Array.of(9, 5, 9, 1, 9, 3), 1, [3], [2]),
    v2("torch.IntStorage", Int32Array.of(0, 1, 2, 5, 1, 3), 0, [3, 2], [1, 3]),
    call("torch._utils._rebuild_parameter", tensor([[5, 1, 3]]), false, null),
    call(
      "torch._tensor._rebuild_from_type_v2",
      name("torch._utils._rebuild_tensor_v2"),
      name("torch.Tensor"),
      [ints(), 0, [3], [1], false, null],
      { tag: 1 },
    ),
    call(
      "torch_npu.utils.storage._rebuild_npu_tensor",
      ints(),
      0,
      [3],
      [1],
      false,
      null,
      call("torch_npu.npu._format.Format", 2),
    ),
  ];
  const files = [
    ...tensors.map((one) => torchSave(one)),
    torchSave(v2("torch.ShortStorage", Uint16Array.of(0x500, 0x100, 0x300)), "big"),
  ];
  const result = run(Object.fromEntries(files.map((file, number) => [listFile(number), file])));
  assert.equal(result.code, 0, result.stderr);
  assert.deepEqual(
    loads(result),
    files.map(() => [5, 1, 3]),
  );
});

test("a damaged file is named and costs only itself", () => {
  const good = saved([77, 1, 3]);
  const flipped = Buffer.from(good);
  flipped[flipped.indexOf(Buffer.from([77, 0, 0, 0]))] = 78;
  const damaged = [
    ["", /empty/],
    ["<html>", /not a zip/],
    [flipped, /checksum/],
    [torchSave(call("os.getcwd")), /os\.getcwd/],
    [torchSave({ loss: 1 }), /where a tensor should be/],
    [torchSave(v2("torch.IntStorage", Int32Array.of(1, 2), 1)), /beyond/],
    [torchSave(v2("torch.IntStorage", Int32Array.of(1), 0, [2 ** 30, 2 ** 30], [0, 0])), /too many/],
    [torchSave(v2("torch.FloatStorage", Float32Array.of(1, NaN))), /nan/],
    [saved([3, -1]), /-1/],
    [
      saved([
        [1, 2, 3],
        [4, 5, 6],
      ]),
      /shape \[2, 3\]/,
    ],
    ...Array.from({ length: good.length - 8 }, (_, length) => [
      good.subarray(0, length + 2),
      /cut off|is damaged/,
    ]),
  ];
  const result = run({
    ...Object.fromEntries(damaged.map(([bytes], number) => [listFile(number), bytes])),
    [listFile(damaged.length)]: good,
  });
  assert.equal(result.code, 4);
  const { heatmap, diagnostics } = result.summary();
  assert.deepEqual(
    heatmap.layers.map((one) => [one.layer, one.loads]),
    [[damaged.length, [77, 1, 3]]],
  );
  for (const [number, [, cause]] of damaged.entries())
    assert.match(diagnostics.find((one) => one.file === listFile(number)).message, cause);
  assert.equal(run({ [listFile(0)]: "" }).code, 1);
});

test("the override beats dump.json, and the op name the values", () => {
  const files = {
    [listFile(0)]: saved([1, 4, 9]),
    [`${DUMP}/dump.json`]: dumpJson({ [key(0)]: { input_kwargs: { group_list_type: int(1) } } }),
  };
  assert.deepEqual(loads(run(files)), [[1, 4, 9]]);
  assert.deepEqual(loads(run(files, "heatmap.parser.group_list_type=cumulative")), [[1, 3, 5]]);
  const named = run({
    [listFile(10, "MindSpeed.npu_gmm_v2")]: saved([1, 4, 9]),
    [listFile(9, "MindSpeed.npu_gmm_v2")]: saved([2, 3, 9]),
  });
  assert.deepEqual(loads(named), [
    [2, 3, 9],
    [1, 4, 9],
  ]);
  assert.match(named.stdout, /as counts, as the op's name implies/);
  assert.match(
    run({ [listFile(0)]: saved([4, 1]) }, "heatmap.parser.group_list_type=cumulative").stderr,
    /cannot be cumulative sums/,
  );
});

test("dump.json orders different ops, marks recompute, and holds lists of ints", () => {
  const swiglu = key(0, "NPU.npu_grouped_matmul_swiglu_quant_v2");
  const files = {
    [`${DUMP}/dump_tensor_data/${swiglu}.input.4.pt`]: saved([2, 7]),
    [`${DUMP}/dump_tensor_data/${swiglu}.input.0.pt`]: "not a group_list, so never opened",
    [listFile(1)]: saved([9, 9]),
    [`${DUMP}/dump.json`]: dumpJson({
      [swiglu]: { input_args: [] },
      [key(0)]: { input_kwargs: { group_list: [int(3), int(4)] } },
      [key(1)]: { input_kwargs: {}, is_recompute: true },
      [key(2)]: { input_kwargs: { group_list: { data_name: path.basename(listFile(2)) } } },
    }),
  };
  const result = run(files);
  assert.deepEqual(loads(result), [
    [2, 5],
    [3, 1],
  ]);
  assert.deepEqual(
    result.summary().diagnostics.map((one) => [one.code, one.file]),
    [["missing_tensor", listFile(2)]],
  );
});

test("says when a whole rank or some calls have lost their tensors", () => {
  const described = dumpJson({
    [key(0)]: { input_kwargs: { group_list: { data_name: path.basename(listFile(0)) } } },
  });
  const result = run({
    [listFile(0)]: saved([5, 1]),
    [listFile(2)]: saved([3, 2]),
    "step_9/ref/step0/rank7/dump.json": described,
  });
  assert.equal(result.code, 4);
  const codes = result.summary().diagnostics.map((one) => one.code);
  assert.ok(codes.includes("missing_tensor") && codes.includes("skipped_calls"), codes.join());
});

test("finds every layout, and filters by step, role and rank", () => {
  const dumps = [
    "step_1/update_actor/rank0",
    "step_2/actor_update/rank_1/step0/rank1",
    "step_unknown/ref/step0/proc77",
    "step3/rank2",
  ];
  const folder = folderWith(
    Object.fromEntries(dumps.map((dump) => [listFile(0, undefined, dump), saved([5, 1])])),
  );
  const found = (...args) => places(heatmapOf(folder, ...args).summary().heatmap.layers);
  assert.deepEqual(found(), ["null ref null", "1 update_actor 0", "2 actor_update 1", "3 null 2"]);
  assert.deepEqual(found("heatmap.parser.role=actor_update", "input.rank_list=0"), ["1 update_actor 0"]);
  assert.deepEqual(found("heatmap.parser.step=2,3"), ["2 actor_update 1", "3 null 2"]);
  assert.match(heatmapOf(folder, "heatmap.parser.step=9").stderr, /the input has 1-3/);
  assert.equal(heatmapOf(folder, "heatmap.visualizer.cmap=virdis").code, 2);
});

test("reads each mode of SGLang's recorder", () => {
  const stat = (buffer) =>
    torchSave({ rank: 0, logical_count: tensor(buffer), average_utilization_rate_over_window: null });
  const dumped = run({
    "expert_distribution_recorder_1770000000.5.pt": stat([
      [
        [0, 0],
        [1, 2],
      ],
      [
        [0, 0],
        [2, 7],
      ],
    ]),
    "expert_distribution_recorder_1770000009.5.pt": stat([
      [
        [0, 0],
        [3, 1],
      ],
    ]),
  });
  assert.deepEqual(loads(dumped), [
    [0, 0],
    [3, 9],
    [0, 0],
    [3, 1],
  ]);
  assert.equal(dumped.summary().heatmap.drift[0].mean, 0.5);
  assert.equal(dumped.summary().heatmap.dead_experts, 0, "a dense layer has no experts");

  const passes = (...records) => torchSave({ records, last_physical_to_logical_map: tensor([[1, 0, 1]]) });
  const detailed = run({
    "expert_distribution_recorder_1770000000.5_0.pt": passes(
      { global_physical_count: tensor([[1, 2, 3]]) },
      { global_physical_count: tensor([[1, 0, 0]]) },
    ),
    "expert_distribution_recorder_1770000000.6_1.pt": passes({
      topk_ids_of_layer: tensor([
        [
          [0, 2],
          [1, -1],
        ],
      ]),
    }),
    "expert_distribution_rank2_timestamp1770000000.7.csv": "layer_id,expert_id,count\r\n0,1,8\r\n",
  });
  assert.deepEqual(loads(detailed), [
    [2, 5],
    [1, 2],
    [0, 8],
  ]);
  assert.deepEqual(places(detailed.summary().heatmap.layers), [
    "null sglang 0",
    "null sglang 1",
    "null sglang 2",
  ]);
});

test("gmm_exec.sh takes the recipe's variables", () => {
  const cwd = folderWith();
  const env = {
    PATH: process.env.PATH,
    RLINSIGHT_BUILD: path.resolve(build),
    OUTPUT_PATH: "out/loads.png",
    RANK_LIST: "1,3",
    DPI: "40",
    CMAP: "magma_r",
    GMM_PER_LAYER: "3",
    STEP: "2",
    ROLE: "actor_update",
  };
  const result = spawnSync("bash", [path.join(root, "examples/gmm_exec.sh")], { cwd, env, encoding: "utf8" });
  assert.equal(result.status, 0, result.stderr);
  assert.equal(fs.readFileSync(path.join(cwd, "out/loads.png")).toString("latin1", 1, 4), "PNG");
  const { heatmap } = JSON.parse(fs.readFileSync(path.join(cwd, "out/summary.json"), "utf8"));
  assert.deepEqual([...new Set(places(heatmap.layers))], ["2 actor_update 1", "2 actor_update 3"]);
});

test("a layer counts once over steps, and the headline says what its figures are of", () => {
  // The demo plants one hot and one dead expert, in every step and role.
  const result = heatmapOf(demo("gmm", "--ranks=2", "--steps=2", "--stages=2", "--layers=3").folder);
  assert.match(result.summary().findings[0].message, / in 1 of 3 layers\.$/);
  assert.match(result.stdout, /per-rank MaxVio .* 2 dead experts \(counted once per role\)/);
});

test("a table too long for the terminal starts with its worst step", () => {
  const int = (value) => ({ type: "int", value });
  const dump = (step) => [
    `step_${step}/actor_compute_log_prob/rank0/dump.json`,
    JSON.stringify({
      data: {
        [key(0)]: {
          input_kwargs: { group_list: [step === 14 ? 30 : 10, 10].map(int), group_list_type: int(1) },
        },
      },
    }),
  ];
  const folder = folderWith(Object.fromEntries(Array.from({ length: 15 }, (_, step) => dump(step))));
  const { stdout } = rlinsight(`input.path=${folder}`, "preset=heatmap", "heatmap.visualizer.dpi=30");
  assert.match(stdout, /Expert loads, worst first[^]*Drift\n +actor_compute_log_prob +14 +1 +1 +0.50/);
});
