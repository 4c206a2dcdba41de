// Synthetic snapshots, from a small model of the allocator. Sizes are MiB.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertFitsSchema, folderWith, rlinsight } from './harness.mjs';

const MiB = 2 ** 20;

/** Protocol 2, for integers, text, lists and dictionaries. */
function pickle(value) {
  const sized = (opcode, size, fill) => { const bytes = Buffer.alloc(size); fill(bytes); return opcode + bytes.toString('latin1'); };
  const write = (one) => {
    if (typeof one === 'number') return sized('\x8a\x08', 8, (bytes) => bytes.writeBigInt64LE(BigInt(one)));
    if (typeof one === 'string') return sized('X', 4, (bytes) => bytes.writeUInt32LE(one.length)) + one;
    return Array.isArray(one) ? `](${one.map(write).join('')}e` : `}(${Object.entries(one).flat().map(write).join('')}u`;
  };
  return Buffer.from(`\x80\x02${write(value)}.`, 'latin1');
}

const python = (name) => [{ filename: `/job/${name}.py`, line: 3, name }, { filename: '/job/train.py', line: 9, name: 'main' }];

class Allocator {
  events = [];
  live = new Set();
  annotations = [];
  micros = 1764246877000000;
  address = 0;
  dumps = 0;

  record(event) { this.events.push({ ...event, time_us: this.micros += 1000 }); }

  allocate(size, frames) {
    const block = { address: this.address += 2 ** 36, size: size * MiB, state: 'active_allocated', frames };
    this.live.add(block);
    this.record({ action: 'alloc', addr: block.address, size: block.size, frames });
    return block;
  }

  free(block) {
    this.live.delete(block);
    for (const action of ['free_requested', 'free_completed']) this.record({ action, addr: block.address, size: block.size });
  }

  refuse(size, frames) { this.record({ action: 'oom', size: size * MiB, device_free: 12 * MiB, frames }); }

  mark(name, stage) { this.annotations.push({ name, stage, time_us: this.micros += 1000 }); }

  /** As in PyTorch, each dump has slightly other times, and leaves a mark on every device. */
  dump(history = Infinity) {
    const drift = 3 * this.dumps++;
    const mark = { action: 'snapshot', addr: 0, size: 0, time_us: this.micros };
    const bytes = pickle({
      segments: [{ device: 0, address: 0, total_size: 4000 * MiB, blocks: [...this.live] }],
      device_traces: [this.events.slice(-history).map((one) => ({ ...one, time_us: one.time_us + drift })), [mark]],
      external_annotations: this.annotations,
    });
    this.record(mark);
    return bytes;
  }
}

/** Each step replaces the optimizer's 1600 and leaks 200. Step 1 has a spike of 2000, and is refused once. */
function trainStep(job, step) {
  const old = job.state;
  job.state = job.allocate(1600, python('optimizer'));
  if (old) job.free(old);
  if (step === 1) job.free(job.allocate(2000, python('spike')));
  job.allocate(200, python('remember'));
  if (step > 1) return;
  job.refuse(70000, python('logits'));
  job.free(job.allocate(10, python('retry')));
}

function reportOn(files) {
  const run = rlinsight(`input.path=${folderWith(files)}`, 'preset=memory');
  assert.equal(run.code, 0, run.stderr);
  return { ...run.summary().memory, summary: run.summary(), said: run.summary().findings.map((one) => one.message).join(' ') };
}

const verlName = (step) => `step${step}/torch_memory_rank0_pid7.pickle`;

for (const [kind, nameOf, dump] of [
  ['repeat all history', verlName, (job) => job.dump()],
  ['repeat some history', verlName, (job) => job.dump(job.dumps === 0 ? Infinity : 7)],
  ['have no step, rank or process in their names', (step) => `snapshot_${4 - step}.pickle`, (job) => job.dump()],
  ['begin anew', verlName, (job) => [job.dump(), job.events = []][0]],
]) {
  test(`each event counts once, and the leak is named, in snapshots that ${kind}`, () => {
    const job = new Allocator();
    const { captures, steps, out_of_memory: refused, said } = reportOn(Object.fromEntries([1, 2, 3].map((step) => {
      trainStep(job, step);
      return [nameOf(step), dump(job)];
    })));
    captures.sort((a, b) => a.step - b.step);
    assert.deepEqual(captures.map((one) => [one.device, one.held_before_bytes / MiB, one.peak_allocated_bytes / MiB, one.out_of_memory]),
      [[0, 0, 3600, 1], [0, 1800, 3400, 0], [0, 2000, 3600, 0]]);
    assert.deepEqual([refused, steps.map((one) => one.growth_bytes)], [1, [null, 200 * MiB, 200 * MiB]]);
    assert.deepEqual(captures[0].refusals.map((one) => [one.requested_bytes, one.allocated_bytes, one.stack]),
      [[70000 * MiB, 1800 * MiB, ['/job/logits.py(3): logits', '/job/train.py(9): main']]]);
    assert.ok(said.includes('once in step 1, when logits.py(3): logits, called from train.py(9): main, asked for 68.36 GiB ' +
      'with 1.76 GiB allocated, 3.91 GiB reserved and 12.0 MiB free on the device; optimizer.py(3): optimizer held 1.56 GiB then'), said);
    assert.ok(said.includes('400.0 MiB more after step 3 than after step 1, and what grows is remember.py(3): remember, lately by 200.0 MiB'), said);
  });
}

test('what is allocated once is no leak, and a dump at a refusal is not the end of a step', () => {
  const job = new Allocator();
  const files = {};
  for (const step of [2, 3, 4]) {
    trainStep(job, step);
    if (step === 4) job.allocate(900, python('cache'));
    files[verlName(step).replace('step2', 'steps1-2')] = job.dump();
  }
  job.allocate(1000, python('activations'));
  job.refuse(5000, python('logits'));
  files['oom_20260101-120000-000000/torch_memory_oom_rank0_pid7.pickle'] = job.dump();
  const { captures, steps, said } = reportOn(files);
  assert.equal(new Set(captures.map((one) => one.page)).size, 1);
  assert.deepEqual(steps.map((one) => [one.step, one.growth_bytes]), [[2, null], [3, 200 * MiB], [4, 1100 * MiB], [5, null]]);
  assert.match(said, /once when logits.* after step 4 than after step 2, and remember.* adds 200\.0 MiB of the latest 1\.07 GiB/);
});

/** What is said of a job that runs `work` in each step, with snapshots of the `dumped` ones. */
function saidOf(dumped, work) {
  const [job, files] = [new Allocator(), {}];
  for (let step = 1; step <= dumped.at(-1); ++step) {
    work(job, step);
    if (dumped.includes(step)) files[verlName(step)] = job.dump();
  }
  return reportOn(files).said;
}

test('a refusal between two snapshots is not put in the step of the later one', () => {
  const said = saidOf([1, 5], (job, step) => {
    job.free(job.allocate(100, python('activations')));
    if (step === 2) job.refuse(5000, python('logits'));
  });
  assert.match(said, /once in or before step 5, when logits/);
});

test('a holder with a small part of the growth is named as a part', () => {
  const said = saidOf([1, 2, 3], (job) => [job.allocate(100, []), job.allocate(15, python('small'))]);
  assert.match(said, /small adds 15\.0 MiB of the latest 115\.0 MiB a step/);
});

test('a level that varies with the batch is no leak until it passes its earlier ones', () => {
  const withBatches = (sizes) => saidOf([1, 2, 3, 4, 5], (job, step) => {
    if (job.batch) job.free(job.batch);
    job.batch = job.allocate(sizes[step - 1], python('batch'));
  });
  assert.equal(withBatches([500, 900, 300, 600, 800]), '');
  assert.match(withBatches([2000, 400, 300, 600, 800]), /500\.0 MiB more after step 5 than after step 3/);
});

test('a last step that ends in another stage has no growth, and hides no leak', () => {
  const job = new Allocator();
  for (const step of [2, 3, 4, 5]) {
    for (const stage of step < 5 ? ['compute_log_prob', 'update_actor'] : ['compute_log_prob']) {
      job.mark(stage, 'START');
      if (stage === 'update_actor') trainStep(job, step);
      else if (step === 5) job.allocate(700, python('outputs'));
      else job.free(job.allocate(700, python('outputs')));
      job.mark(stage, 'END');
    }
  }
  const { steps, said } = reportOn({ [verlName(2)]: job.dump() });
  assert.deepEqual(steps.map((one) => one.growth_bytes), [null, 200 * MiB, 200 * MiB, null]);
  assert.match(said, /400\.0 MiB more after step 4 than after step 2, and what grows is remember/);
});

test('blocks of the backward pass are named without a Python frame', () => {
  const native = (...names) => ['torch::unwind::unwind()', 'c10::cuda::CUDACachingAllocator::Native::DeviceCachingAllocator::malloc(long)', ...names,
    'torch::autograd::Engine::evaluate_function(std::shared_ptr<torch::autograd::GraphTask>&)'].map((name) => ({ filename: '??', line: 0, name }));
  const job = new Allocator();
  job.allocate(40, native('void torch::autograd::AccumulateGrad::accumulateGrad<std::function<void (at::Tensor&&)> >(at::Tensor const&)'));
  job.allocate(30, native('torch::autograd::CopySlices::apply(std::vector<at::Tensor>&&)'));
  job.allocate(20, native('torch::autograd::InputBuffer::add(unsigned long, at::Tensor&&)'));
  job.refuse(10, native('at::_ops::clone::call(at::Tensor const&)', 'torch::autograd::AccumulateGrad_apply_functional_no_hooks(int)',
    'torch::autograd::AccumulateGrad::apply(std::vector<at::Tensor>&&)'));
  const { captures: [{ holders, refusals }], said, summary } = reportOn({ [verlName(1)]: job.dump() });
  assertFitsSchema(summary);
  assert.deepEqual(holders.map((one) => one.op), ['AccumulateGrad', 'CopySlices', 'torch::autograd::InputBuffer::add']);
  assert.deepEqual(refusals[0].stack, ['AccumulateGrad']);
  assert.match(said, /aten::clone at AccumulateGrad asked for 10\.0 MiB/);
});

test('a cut snapshot is left out, and the others are kept', () => {
  const job = new Allocator();
  trainStep(job, 2);
  const run = rlinsight(`input.path=${folderWith({ [verlName(1)]: job.dump(), [verlName(2)]: job.dump().subarray(0, 200) })}`);
  assert.deepEqual([run.code, run.summary().diagnostics.map((one) => one.code), run.summary().memory.peak_allocated_bytes], [4, ['bad_snapshot'], 1800 * MiB]);
});
