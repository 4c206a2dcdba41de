// A pickle or a table past a stated limit is refused for that reason, in little memory and processor time.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { gzipSync } from 'node:zlib';
import { build, folderWith, rlinsight, root } from './harness.mjs';

const MiB = 2 ** 20;
const bytes = (text) => Buffer.from(text, 'latin1');
/** Gzip members may follow each other, so a few kilobytes unpack to `count` MiB. */
const unpacksTo = (head, filler, count) =>
  Buffer.concat([gzipSync(bytes(head)), ...Array(count).fill(gzipSync(Buffer.alloc(MiB, filler, 'latin1')))]);

function confined(view, folder) {
  const out = folderWith();
  const run = spawnSync('bash', ['-c', 'ulimit -v 262144 -t 10; exec "$0" "$@"', path.join(build, 'rlinsight'),
    `preset=${view}`, `input.path=${folder}`, `output.path=${out}`, 'pipeline.jobs=1'], { encoding: 'utf8' });
  return { code: run.status, stderr: run.stderr, summary: () => JSON.parse(fs.readFileSync(path.join(out, 'summary.json'), 'utf8')) };
}

function assertRefused(run, code, reason) {
  assert.equal(run.code, code, run.stderr);
  assert.match(run.stderr, reason);
}

for (const [what, content, reason] of [
  ['endless marks', () => unpacksTo('\x80\x04', '(', 2048), /nests more than 200 deep/],
  ['tuples within tuples', () => unpacksTo('\x80\x04)', '\x85', 2048), /nests more than 200 deep/],
  ['a text of an exabyte', () => unpacksTo('\x80\x04\x8d\0\0\0\0\0\0\0\x10', 'a', 2048), /needs more than 8192 MiB/],
  ['a text of 4 GB that is not there', () => bytes('\x80\x04X\xff\xff\xff\xffab'), /cut off after 9 bytes/],
  ['a far memo slot', () => bytes('\x80\x04Nr\xff\xff\xff\xff.'), /memo slot 4294967295 is out of order/],
  ['a list that holds itself', () => bytes('\x80\x04]2a.'), /holds itself/],
  ['more values than there is memory', () => unpacksTo('\x80\x04', 'N', 2048), /not enough memory to read it/],
]) {
  test(`a snapshot with ${what}`, () => {
    const run = confined('memory', folderWith({ 'torch_memory_rank0.pickle': content() }));
    assertRefused(run, 1, new RegExp(`torch_memory_rank0.pickle.*${reason.source}`));
  });
}

test('an archive of more than 4 GiB', () => {
  const folder = folderWith({ 'expert_distribution_recorder_1.pt': 'PK' });
  fs.truncateSync(path.join(folder, 'expert_distribution_recorder_1.pt'), 4096 * MiB + 1); // a hole takes no space
  assertRefused(confined('heatmap', folder), 1, /larger than 4 GiB/);
});

test('a speedscope file of more than 1 GiB', () => {
  const folder = folderWith({ 'a.json': '{"$schema":"https://www.speedscope.app/file-format-schema.json"' });
  fs.truncateSync(path.join(folder, 'a.json'), 1024 * MiB + 1);
  assertRefused(confined('flame', folder), 1, /a\.json: it holds more than 1 GiB.*Record a shorter capture/);
});

test('a rank file of a schedule that does not fit in memory costs only its own run', () => {
  const sound = rlinsight(`input.path=${path.join(root, 'examples/pp_simulation.yaml')}`, 'schedule.visualizer.type=primus');
  const dumps = path.join(sound.out, 'schedule_dumps');
  const [first, ...others] = fs.readdirSync(dumps);
  const times = `[${'1,'.repeat(7_000_000)}1]`;
  fs.writeFileSync(path.join(dumps, first, 'pp_rank_0.json'), `{"0":{"fwd_start":${times},"fwd_end":${times}}}`);
  const run = confined('schedule', dumps);
  assertRefused(run, 4, new RegExp(`${first}.*not enough memory to read it`));
  assert.ok(run.summary().schedule.runs.length >= others.length && others.length > 0);
});

const OPERATORS = 'Name,Size(KB),Allocation Time(us),Release Time(us),Device Type\naten::add,2048,1764246877000010.250,,NPU:0\n';

for (const [what, content, reason] of [
  ['a line without an end', () => unpacksTo(OPERATORS, 'a', 2048), /a line of over 32 MiB/],
  ['20 million cells in a row', () => unpacksTo(OPERATORS, ',', 20), /the first on line 3/],
  ['a number of 10 million groups', () => Buffer.concat([unpacksTo(`${OPERATORS}big,`, '1 ', 20), gzipSync(',1,2,NPU:0\n')]), /the first on line 3/],
]) {
  test(`a memory table with ${what} keeps its other rows`, () => {
    const run = confined('memory', folderWith({ 'operator_memory.csv': content() }));
    assertRefused(run, 4, reason);
    assert.equal(run.summary().memory.captures[0].peak_allocated_bytes, 2 * MiB);
  });
}

const LOADS = 'layer_id,expert_id,count\n';

for (const [what, content, reason] of [
  ['more than 64 MiB', () => unpacksTo(LOADS, '0,0,1\n', 2048), /too large for a table of expert loads/],
  ['67 million loads named in one row', () => `${LOADS}1023,65535,1\n`, /1,?024 layers of 65,?536 experts, which no model has/],
  ['20 million cells in a row', () => unpacksTo(LOADS, ',', 20), /line 2 is not a layer, an expert and a count/],
  ['20 million empty lines', () => unpacksTo(LOADS, '\n', 20), /it recorded no token/],
]) {
  test(`a table of expert loads with ${what}`, () => {
    assertRefused(confined('heatmap', folderWith({ 'expert_distribution_rank0_timestamp1.csv': content() })), 1, reason);
  });
}
