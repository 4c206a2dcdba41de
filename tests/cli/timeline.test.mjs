import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { demo, folderWith, rlinsight, root, torchTrace } from './harness.mjs';

const twoRanks = {
  'actor_update/prof_rank-0.json.gz': gzipSync(torchTrace(0, 30)),
  'actor_update/prof_rank-1.json': torchTrace(1, 50, 1000.000125),
};

test('a run writes exact figures to the summary, the CSV and the terminal', () => {
  const run = rlinsight(`input.path=${folderWith(twoRanks)}`, 'timeline.visualizer.type=[csv,html]');
  assert.equal(run.code, 0);
  const { timeline, complete, diagnostics } = run.summary();
  assert.equal(complete, true);
  assert.equal(timeline.origin_ns, '1767189313000000000');
  assert.equal(timeline.stages.actor_update.wall_ms, 50.000125);
  assert.deepEqual(timeline.spans.map((span) => span.file), Object.keys(twoRanks));
  assert.match(diagnostics.find((one) => one.code === 'some_ranks').message, /2 of 4 ranks \(0-1\)/);
  const [header, , second] = run.read('rl_timeline.csv').split('\n');
  assert.ok(header.startsWith('name,role,domain,start_time_ms,end_time_ms,duration_ms,rank_id,tid,'));
  assert.ok(second.startsWith('actor_update,actor_update,default,1767189313000.000125,1767189313050.000125,50,1,'));
  assert.match(run.stdout, /actor_update +2 +50\.0 ms/);
  assert.deepEqual(fs.readdirSync(run.out).sort(), ['rl_timeline.csv', 'rl_timeline.html', 'summary.json', 'summary.md']);
});

// Spare threads help only with a capture of many events, or with many captures.
for (const [what, options] of Object.entries({
  'a run': [],
  'one large capture': ['--ranks=1', '--replicas=0', '--steps=1', '--healthy', '--kernels=1500'],
  '600 ranks': ['--ranks=600', '--replicas=0', '--steps=1', '--stages=1', '--kernels=3'],
})) {
  test(`the bytes of ${what} do not depend on the number of threads`, () => {
    const { folder } = demo('torch', ...options);
    const types = options.length === 0 ? ['html', 'png', 'csv'] : ['html'];
    const [one, many] = [1, 7].map((jobs) =>
      rlinsight(`input.path=${folder}`, `pipeline.jobs=${jobs}`, `timeline.visualizer.type=${types}`));
    assert.equal(fs.readdirSync(one.out).length, 2 + types.length);
    for (const name of fs.readdirSync(one.out)) {
      assert.ok(fs.readFileSync(path.join(one.out, name)).equals(fs.readFileSync(path.join(many.out, name))), name);
    }
  });
}

test('a cut, empty or foreign file is named and costs only itself', () => {
  const whole = gzipSync(torchTrace(2, 10));
  for (const [content, code] of [[whole.subarray(0, whole.length - 30), 'cut_file'], ['', 'empty_file'], ['<html>502</html>', 'foreign_file'],
    ['{"error": "quota"}', 'foreign_file']]) {
    const input = `input.path=${folderWith({ ...twoRanks, 'actor_update/prof_rank-2.json.gz': content })}`;
    const run = rlinsight(input);
    assert.equal(run.code, 4);
    assert.equal(run.summary().complete, false);
    assert.equal(run.summary().diagnostics[0].code, code);
    assert.equal(run.summary().timeline.spans.length, 2);
    for (const text of [run.stderr, run.stdout, run.read('summary.md')]) assert.match(text, /prof_rank-2\.json\.gz/);
    assert.equal(rlinsight(input, 'input.allow_partial=true').code, 0);
    assert.equal(rlinsight(input, 'input.rank_list=0,1').code, 0);
  }
});

test('unrelated files, links and earlier reports change nothing', () => {
  const folder = folderWith({
    ...twoRanks,
    'config.json': '{"lr": 1}',
    'data/train.json.gz': gzipSync('[{"prompt": "hi"}]'),
    'rollouts/1.jsonl': '{"input": "a", "score": 1}\n',
    'empty.json': '',
    'cache.db': 'junk',
    'actor_update/._prof_rank-0.json.gz': 'resource fork',
  });
  fs.symlinkSync('..', path.join(folder, 'actor_update/loop'));
  fs.symlinkSync('actor_update/prof_rank-1.json', path.join(folder, 'a-latest.json'));
  fs.symlinkSync('nowhere', path.join(folder, 'dangling.json'));
  const expected = rlinsight(`input.path=${folderWith(twoRanks)}`).summary();
  for (let round = 0; round < 2; round++) {
    assert.equal(rlinsight(`input.path=${folder}`, `output.path=${folder}/report`).code, 0);
    assert.deepEqual(JSON.parse(fs.readFileSync(`${folder}/report/summary.json`, 'utf8')), expected);
  }
});

test('a capture exported twice counts once', () => {
  const { folder, truth } = demo('nvtx', '--steps', '1');
  const name = fs.readdirSync(folder).find((file) => file.endsWith('.sqlite'));
  fs.copyFileSync(path.join(folder, name), path.join(folder, 'zz-again.sqlite'));
  const { timeline, diagnostics } = rlinsight(`input.path=${folder}`).summary();
  assert.equal(timeline.spans.length, truth.spans.length);
  assert.ok(diagnostics.some((one) => one.code === 'duplicate_capture' && one.file === 'zz-again.sqlite'));
});

test('failures have their exit code, say what to do and write nothing', () => {
  const folder = folderWith(twoRanks);
  for (const [args, code, message] of [
    [[], 2, /input\.path is missing/],
    [['--input.path=x'], 2, /key=value/],
    [[`input.path=${folder}/nowhere`], 1, /nowhere/],
    [[`input.path=${folderWith()}`], 1, /PyTorch Profiler traces/],
    [[`input.path=${folder}`, 'timeline.parser.type=nvtx'], 1, /timeline\.parser\.type=torch/],
    [[`input.path=${folder}`, 'input.rank_list=9'], 1, /input\.rank_list/],
    [[`input.path=${folder}`, `output.path=${folder}/actor_update/prof_rank-1.json/out`], 1, /cannot write/],
  ]) {
    const run = rlinsight(...args);
    assert.equal(run.code, code, args.join(' '));
    assert.match(run.stderr, message);
    assert.equal(fs.existsSync(run.out), false);
  }
});

test('filters choose roles across spellings, and steps', () => {
  const { folder } = demo('torch', '--steps', '3', '--ranks', '4');
  const all = rlinsight(`input.path=${folder}`).summary().timeline;
  const { step } = all.steps[1];
  const { spans } = rlinsight(`input.path=${folder}`, 'timeline.parser.role=update_actor', `timeline.parser.step=${step}`).summary().timeline;
  assert.deepEqual(spans.map((span) => [span.stage, span.step]), Array(4).fill(['actor_update', step]));
});

test('names stay text in every output', () => {
  const name = '=cmd|<img src=x>[a](b)\u001b[2J';
  const row = { table: 'NVTX_EVENTS', start: 1, end: 9, eventType: 60, text: name };
  const run = rlinsight(`input.path=${folderWith({ 'a.jsonl': JSON.stringify(row) })}`, 'timeline.visualizer.type=html,csv');
  assert.equal(run.summary().timeline.spans[0].role, name);
  assert.ok(!(run.stdout + run.stderr).includes('\u001b'));
  assert.ok(run.read('rl_timeline.csv').split('\n')[1].startsWith("'=cmd"));
  assert.ok(run.read('summary.md').includes('=cmd\\|&lt;img src=x&gt;\\[a\\](b)'));
  assert.ok(!run.read('rl_timeline.html').includes('<img src=x>'));
});

test('with no view named, index.html links the outputs', () => {
  assert.match(rlinsight(`input.path=${folderWith(twoRanks)}`).read('index.html'), /href="\.\/rl_timeline\.html"/);
});

test('the manual lists every diagnostic code', () => {
  const catalogue = ['include/rlinsight/base', 'src/views/timeline'].map((folder) => fs.readFileSync(path.join(root, folder, 'problems.h'), 'utf8')).join('');
  const manual = fs.readFileSync(path.join(root, 'docs/diagnostics.md'), 'utf8');
  const codes = [...catalogue.matchAll(/Problem k\w+\{\s*"(\w+)"/g)].map((match) => match[1]);
  assert.ok(codes.length > 20);
  assert.deepEqual(codes.filter((code) => !manual.includes(`\`${code}\``)), []);
});

test('the terminal keeps a number with its unit, and sizes a small input', () => {
  const trace = torchTrace(0, 30);
  const { stderr } = rlinsight(`input.path=${folderWith({ 'actor_update/prof_rank-0.json': trace })}`);
  assert.ok(stderr.includes(`reading 1 capture, ${trace.length} B`), stderr);
  assert.doesNotMatch(rlinsight(`input.path=${demo('torch').folder}`).stdout, /\d\n +m?s\b/);
});
