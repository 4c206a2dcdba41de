import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertFitsSchema, demo, folderWith, rlinsight, root, torchTrace } from './harness.mjs';

const MiB = 2 ** 20;
const at = (micros) => `${1764246877000000 + micros}.250\t`;
const inRank = (rank, name) => `rank${rank}_ascend_pt/ASCEND_PROFILER_OUTPUT/${name}`;
const codes = (run) => run.summary().diagnostics.map((one) => one.code);
const memoryOf = (files, ...args) => rlinsight(`input.path=${folderWith(files)}`, 'preset=memory', ...args);

// 1000 MiB are held before. An older block of 50 goes, and the peak is 1000 + 100.5 - 50 + 200.
const OPERATORS = [
  'Name,Size(KB),Allocation Time(us),Release Time(us),Duration(us),Allocation Total Allocated(MB),Allocation Total Reserved(MB),' +
    'Release Total Allocated(MB),Release Total Reserved(MB),Device Type',
  `aten::add,102912.0,${at(10)},,,1100.5,2000.0,,,NPU:0`,
  `,-51200.0,,${at(20)},,,,1050.5,2000.0,NPU:0`,
  `aten::mm,204800.0,${at(30)},${at(40)},10.0,1250.5,2048.0,1050.5,2048.0,NPU:0`,
  `cann::Conv2D,9216000.0,${at(15)},${at(35)},20.0,9000.0,9000.0,0.0,9000.0,NPU:0`,
  '',
].join('\n');
const record = (...rows) => ['Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type', ...rows, ''].join('\n');

function assertPlantedTable(run) {
  const [capture, ...others] = run.summary().memory.captures;
  assert.deepEqual(others, []);
  assert.deepEqual(
    [capture.peak_allocated_bytes, capture.peak_reserved_bytes, capture.held_before_bytes, capture.held_before_at_peak_bytes],
    [1250.5 * MiB, 2048 * MiB, 1000 * MiB, 950 * MiB]);
  assert.deepEqual(capture.holders.map((one) => [one.op, one.bytes]), [['aten::mm', 200 * MiB], ['aten::add', 100.5 * MiB]]);
  assert.equal(capture.never_freed_bytes, 100.5 * MiB);
}

test('the demo gives its planted peaks and its leak, whatever the number of threads', () => {
  const { folder, truth } = demo('memory', '--ranks', '3', '--replicas', '1', '--kernels', '40');
  const [run, serial] = [3, 1].map((jobs) => rlinsight(`input.path=${folder}`, `pipeline.jobs=${jobs}`));
  assert.equal(run.code, 0, run.stderr);
  assertFitsSchema(run.summary());
  const { memory, findings, timeline } = run.summary();
  const peaks = (rows) => rows.map((row) => [row.replica, row.rank, row.step, row.peak_allocated_bytes, row.peak_reserved_bytes].join()).sort();
  assert.deepEqual(peaks(memory.captures), peaks(truth.captures));
  assert.equal(memory.max_growth_bytes, truth.leak_bytes_per_step);
  assert.ok(timeline && memory.synthetic);
  const found = findings.filter((one) => one.kind === 'memory');
  assert.deepEqual(found.map((one) => one.rank), [truth.leaking_rank]);
  assert.match(found[0].message, /aten::clone at metrics\.py\(31\)/);
  for (const name of ['summary.json', 'memory.html', ...memory.captures.map((one) => one.page)]) assert.equal(run.read(name), serial.read(name));

  const chosen = rlinsight(`input.path=${folder}`, 'input.rank_list=2', 'memory.parser.step=2', 'memory.parser.role=update_actor').summary().memory;
  assert.deepEqual([Object.keys(chosen.stages), chosen.steps.map((one) => [one.rank, one.step])], [['actor_update'], [[2, 2]]]);
  assert.equal(rlinsight(`input.path=${folder}`, 'preset=memory', "gate.rules=['memory.max_growth_bytes<=0']").code, 3);
});

test('a healthy run has no finding, and the example script reports on it', () => {
  const { folder } = demo('memory', '--ranks', '3', '--replicas', '1', '--kernels', '40', '--healthy');
  const out = folderWith();
  const env = { ...process.env, MEMORY_DATA_PATH: folder, OUTPUT_PATH: out, RANK_LIST: '0-2' };
  assert.equal(spawnSync('bash', [path.join(root, 'examples/memory_exec.sh')], { env }).status, 0);
  assert.deepEqual(JSON.parse(fs.readFileSync(path.join(out, 'summary.json'), 'utf8')).findings, []);
  assert.ok(fs.existsSync(path.join(out, 'memory_timeline_e2e_rank2.html')));
});

test('pools are never added, also in a table that a spreadsheet has saved', () => {
  const other = record(`APP,${at(5)},,30000.0,NPU:0`, `PTA,${at(30)},1250.5,2048.0,NPU:0`, `PTA+GE,${at(30)},10250.5,11048.0,NPU:0`);
  const saved = (text) => `\uFEFF${text.replaceAll(',', ';').replaceAll('.', ',').replaceAll('\n', '\r\n;;;\r\n')}`;
  for (const save of [(text) => text, saved]) {
    const run = memoryOf({ [inRank(0, 'operator_memory.csv')]: save(OPERATORS), [inRank(0, 'memory_record.csv')]: save(other) });
    assert.deepEqual(codes(run), []);
    assertPlantedTable(run);
  }
});

test('bad rows are counted, and the rank is kept', () => {
  const run = memoryOf({ [inRank(0, 'operator_memory.csv')]: `${OPERATORS}aten::x,big,${at(50)},,,1.0,2.0,,,NPU:0\naten::short,1.0,17\n` });
  assert.equal(run.code, 4);
  assert.match(run.stderr, /left out 2 rows .* line 6/);
  assertPlantedTable(run);
});

test('a table that is cut in its last row is a loss, and one that only lacks its last line end is not', () => {
  const whole = OPERATORS.replaceAll('NPU:0', 'NPU:12').replaceAll('\n', '\r\n');
  const levels = record(`PTA,${at(10)},1100.5,2000.0,NPU:12`, `PTA,${at(30)},1250.5,2048.0,NPU:12`).replaceAll('\n', '\r\n');
  const files = {};
  const cut = [];
  const add = (name, text, isCut) => {
    const file = inRank(Object.keys(files).length, name);
    files[file] = text;
    if (isCut) cut.push(`cut_file ${file}`);
  };
  for (let lost = 0; lost < 12; lost++) {
    // Without 2 bytes, only the CRLF is missing.
    add('operator_memory.csv', whole.slice(0, whole.length - lost), lost !== 0 && lost !== 2);
    add('memory_record.csv', levels.slice(0, levels.length - lost), lost !== 0 && lost !== 2);
  }
  add('operator_memory.csv', whole.slice(0, whole.indexOf('evice Type')), true);
  add('operator_memory.csv', whole.replace(/NPU:12\r\n$/, '"NPU:12'), true);
  add('operator_memory.csv', whole.replace(/NPU:12\r\n$/, '"NPU:12"'), false);
  add('operator_memory.csv', whole.replace(/NPU:12\r\n$/, 'NPU:3'), false);
  const { diagnostics, memory } = memoryOf(files).summary();
  assert.deepEqual(diagnostics.filter((one) => one.severity === 'loss').map((one) => `${one.code} ${one.file}`).sort(), cut.sort());
  assert.deepEqual([...new Set(memory.captures.map((one) => one.device))], [12]);
});

test('a leak is not blamed on the state that each capture replaces, whose frees only the record shows', () => {
  const files = {};
  for (const step of [1, 2, 3]) {
    const [time, held] = [(micros) => at(step * 1e6 + micros), 2000 + 150 * step];
    const row = (op, size, micros, level) => `${op},${size * 1024},${time(micros)},,,${level},9000,,,NPU:0`;
    files[`step${step}/${inRank(0, 'operator_memory.csv')}`] = [OPERATORS.split('\n')[0], row('aten::_foreach_add', 1600, 10, held + 1600),
      row('aten::clone', 100, 30, held + 100), row('aten::cat', 50, 40, held + 150), ''].join('\n');
    files[`step${step}/${inRank(0, 'memory_record.csv')}`] =
      record(...[1600, 0, 100, 150].map((more, index) => `PTA,${time(10 + 10 * index)},${held + more},9000,NPU:0`));
  }
  assert.match(memoryOf(files).summary().findings[0].message, /300\.0 MiB more after step 3 than after step 1, and what grows is aten::clone, lately by 100\.0 MiB/);
});

test('rounded times get a message, and the peak survives', () => {
  for (const rounded of ['1.76425E+15', '1.7642468771E+15', '1764250000000000']) {
    const run = memoryOf({ [inRank(0, 'operator_memory.csv')]: OPERATORS.replace(/17642\d+\.250\t/g, rounded) });
    assert.deepEqual([run.code, codes(run), run.summary().memory.peak_allocated_bytes], [4, ['rounded_times'], 1250.5 * MiB]);
  }
  const recordOnly = memoryOf({ [inRank(0, 'operator_memory.csv')]: OPERATORS, [inRank(0, 'memory_record.csv')]: record('PTA,1.76425E+15,1,2,NPU:0') });
  assert.deepEqual([recordOnly.code, codes(recordOnly)], [0, ['rounded_record']]);
});

test('a level without a usable time is still the peak of its device', () => {
  const run = memoryOf({
    [inRank(0, 'operator_memory.csv')]: OPERATORS,
    [inRank(0, 'memory_record.csv')]: record('PTA,1.76425E+15,1900,2048,NPU:0', 'PTA,1.76425E+15,70,80,NPU:1'),
  });
  assert.deepEqual(run.summary().memory.captures.map((one) => [one.device, one.peak_allocated_bytes / MiB, one.held_after_bytes / MiB]),
    [[0, 1900, 1050.5], [1, 70, 70]]);
  const { peak_at_ms: time, holders, unlisted_at_peak_bytes: unknown } = run.summary().memory.captures[0];
  assert.deepEqual([time, holders, unknown], [null, [], 1900 * MiB]);
});

test('a sparse record hides no reserved peak, and an empty cell makes no device', () => {
  const run = memoryOf({
    [inRank(0, 'operator_memory.csv')]: OPERATORS.replace('NPU:0', '').replaceAll('NPU:0', 'NPU:3'),
    [inRank(0, 'memory_record.csv')]: record(`PTA,${at(1)},1300,2000,NPU:3`, `PTA,${at(90)},1050.5,2000,NPU:3`),
  });
  assert.deepEqual(run.summary().memory.captures.map((one) => [one.device, one.peak_reserved_bytes]), [[3, 2048 * MiB]]);
});

test('a capture that begins with a free peaks at what was held before it', () => {
  const rows = `${OPERATORS.split('\n')[0]}\n,-512000.0,,${at(5)},,,,100.0,700.0,NPU:0\n`;
  const [capture] = memoryOf({ [inRank(0, 'operator_memory.csv')]: rows }).summary().memory.captures;
  assert.deepEqual([capture.peak_allocated_bytes, capture.held_before_at_peak_bytes, capture.unlisted_at_peak_bytes], [600 * MiB, 600 * MiB, 0]);
});

test('folders with only memory tables are no lost timeline, unless other ranks have a trace', () => {
  const tables = { [inRank(0, 'operator_memory.csv')]: OPERATORS, [inRank(1, 'operator_memory.csv')]: OPERATORS };
  const alone = rlinsight(`input.path=${folderWith(tables)}`);
  assert.deepEqual([alone.code, codes(alone), alone.summary().timeline], [0, [], undefined]);

  const cut = `[{"ph":"X","name":"Computing","pid":1,"tid":0,"ts":"${at(0).trim()}","dur":50},{"ph":"X","na`;
  const beside = rlinsight(`input.path=${folderWith({ ...tables, [inRank(0, 'trace_view.json')]: cut })}`);
  const losses = beside.summary().diagnostics.filter((one) => one.severity === 'loss');
  assert.deepEqual([beside.code, losses.map((one) => one.code)], [4, ['cut_file', 'not_exported']]);
});

test('a stack is attached only when its operator contains the allocation', () => {
  const holderWith = (dur) => {
    const call = { ph: 'X', cat: 'cpu_op', name: 'aten::mm', pid: 1, tid: 1, ts: at(25).trim(), dur, args: { 'Call stack': 'in.py(2): f;\r\nout.py(1): g' } };
    const files = { [inRank(2, 'trace_view.json')]: JSON.stringify([call]) };
    for (const rank of [0, 1, 2]) files[inRank(rank, 'operator_memory.csv')] = rank < 2 ? OPERATORS : OPERATORS.replace('1250.5,2048.0', '4000.0,4096.0');
    return memoryOf(files).summary().findings[0].message;
  };
  assert.match(holderWith(6), /rank 2 peaks at 3\.91 GiB, .* aten::mm at in\.py\(2\): f holds/);
  assert.match(holderWith(4), /aten::mm holds/);
});

test('torch memory events are read on request, by device, without the host', () => {
  const trace = JSON.parse(torchTrace(1, 5));
  const event = (device, Addr, Bytes, total) => ({ ph: 'i', name: '[memory]', pid: 9, tid: 9, ts: 1000010,
    args: { 'Device Type': device < 0 ? 0 : 1, 'Device Id': device, Addr, Bytes, 'Total Allocated': total, 'Total Reserved': 1000 } });
  const op = (name, ts, dur) => ({ ph: 'X', cat: 'cpu_op', name, pid: 9, tid: 9, ts, dur });
  trace.deviceProperties = [{ id: 0, totalGlobalMem: 1000 }];
  trace.traceEvents.push(op('aten::empty', 1000009, 2), op('aten::mm', 1000005, 20),
    event(0, 16, 300, 950), event(0, 16, -300, 650), event(1, 16, 40, 40), event(-1, 16, 5000, 5000));
  const input = `input.path=${folderWith({ 'trace.json': JSON.stringify(trace) })}`;
  assert.equal(rlinsight(input).summary().memory, undefined);
  const { memory, findings } = rlinsight(input, 'preset=memory').summary();
  assert.deepEqual(memory.captures.map((one) => [one.rank, one.device, one.peak_allocated_bytes, one.held_before_bytes]), [[1, 0, 950, 650], [1, 1, 40, 0]]);
  assert.match(findings[0].message, /95% of its device's 1000 B, and aten::mm holds 300 B/);
});

function torchMemory(rank, level, ...more) {
  const trace = JSON.parse(torchTrace(rank, 5));
  const args = { 'Device Type': 1, 'Device Id': 0, Addr: 16, Bytes: 100, 'Total Allocated': level, 'Total Reserved': level };
  const event = { ph: 'i', name: '[memory]', pid: 9, tid: 9, ts: 1000010, args };
  trace.traceEvents.push(event, ...more.map((make) => make(event)));
  return JSON.stringify({ deviceProperties: [{ id: 0, totalGlobalMem: 1000 }], ...trace });
}

test('totals above the size of the device do not tell how full it is, nor do those of a peer', () => {
  const run = memoryOf({ 'a.json': torchMemory(0, 1310), 'b.json': torchMemory(1, 950) });
  const { memory, findings } = run.summary();
  assert.deepEqual([run.code, findings, memory.captures.map((one) => one.room_bytes)], [0, [], [null, null]]);
  assert.ok(codes(run).includes('totals_over_capacity'));
  assert.match(run.stdout.replace(/\s+/g, ' '), /not all of it on the device/);
});

test('a refusal in a torch trace has its size, its operator and its own level', () => {
  const run = memoryOf({ 'a.json': torchMemory(0, 700,
    () => ({ ph: 'X', cat: 'cpu_op', name: 'aten::softmax', pid: 9, tid: 9, ts: 1000001, dur: 4 }),
    (event) => ({ ...event, name: '[OutOfMemory]', ts: 1000002, args: { ...event.args, Bytes: 900, 'Total Allocated': 600, 'Total Reserved': 640 } })) });
  assert.match(run.summary().findings[0].message, /once when aten::softmax asked for 900 B with 600 B allocated and 640 B reserved\./);
  assert.equal(run.summary().memory.captures[0].room_bytes, 300);
});

test('torch blocks stay apart without addresses, and with addresses of 64 bits', () => {
  for (const address of [() => undefined, (bytes) => 2 ** 63 + 4096 * Math.abs(bytes)]) {
    const trace = JSON.parse(torchTrace(0, 5));
    trace.traceEvents.push(...[10, 20, 30, -20, -10].map((Bytes, index) =>
      ({ ph: 'i', name: '[memory]', pid: 9, tid: 9, ts: 1000010 + index, args: { 'Device Type': 1, 'Device Id': 0, Addr: address(Bytes), Bytes } })));
    const [capture] = memoryOf({ 'trace.json': JSON.stringify(trace) }).summary().memory.captures;
    assert.deepEqual([capture.peak_allocated_bytes, capture.never_freed_bytes], [60, 30]);
  }
});

test('page names are safe and unique', () => {
  const files = {};
  ['../a<b>', '../A|b?'].forEach((role, index) => {
    files[`${index}/${inRank(0, 'operator_memory.csv')}`] = OPERATORS;
    files[`${index}/rank0_ascend_pt/profiler_metadata.json`] = JSON.stringify({ role });
  });
  assert.deepEqual(fs.readdirSync(memoryOf(files).out).filter((name) => name.startsWith('memory_')).sort(),
    ['memory_timeline____A_b__rank0.html', 'memory_timeline____a_b__2_rank0.html']);
});
