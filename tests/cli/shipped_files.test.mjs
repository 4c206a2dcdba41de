// Profiles as people pass them on: renamed, compressed or in archives.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { build, demo, folderWith, heavy, rlinsight, torchTrace } from './harness.mjs';

const nameOf = (step, rank) => `actor_actor-update_step${step}_rank${rank}-of-2_pid10${rank}_20260101.json`;
const stepFiles = (step, ranks = [0, 1]) => Object.fromEntries(ranks.map((rank) => [nameOf(step, rank), torchTrace(rank, 5 + rank, 1000 * step)]));
const shell = (cwd, script) => execFileSync('bash', ['-ec', script], { cwd });
const codes = (run) => run.summary().diagnostics.map((one) => one.code).filter((code) => code !== 'some_ranks');
const spans = (run) => run.summary().timeline.spans.map((span) => [span.stage, span.step, span.rank, span.duration_ms]);
const planted = [1, 2].flatMap((step) => [1, 0].map((rank) => ['actor_update', step, rank, 5 + rank]));

/** Two steps, of which the script gets the second's files as "$@". */
function shipped(script) {
  const folder = folderWith({ ...stepFiles(1), ...stepFiles(2) });
  shell(folder, `set -- *step2*; ${script}`);
  return folder;
}

for (const script of [
  'for f; do mv $f ${f%.json}.JSON; done',
  'for f; do gzip $f; mv $f.gz $f.GZ; done',
  'zstd -q --rm "$@"',
  'xz "$@"',
  'zip -qm last.ZIP "$@"',
  'tar --zstd --remove-files -cf last.tar.zst "$@"',
  'gzip "$@"; mkdir é; mv *step2* é; tar -czf inner.tgz é; zip -qm outer.zip inner.tgz; rm -r é',
  'echo x >train.py; ln -s train.py main.py; zip -qmy -P secret code.zip *.py; printf "\\x80\\x02" >checkpoint.tar',
  'mkdir -p __MACOSX/x_ascend_pt; for f; do echo junk >__MACOSX/$f; echo junk >._$f; done',
]) {
  test(`all steps are read after: ${script}`, () => {
    const run = rlinsight(`input.path=${shipped(script)}`);
    assert.deepEqual([run.code, codes(run), spans(run)], [0, [], planted], run.stderr);
  });
}

test('an archive gives the summary of its folder, and leaves no temporary file', () => {
  for (const kind of ['mstx', 'nvtx', 'gmm']) {
    const { folder } = demo(kind, '--ranks=2', '--steps=1', '--kernels=12', '--healthy');
    const [archive, temporary, out] = [path.join(folderWith(), `${path.basename(folder)}.tar.gz`), folderWith(), folderWith()];
    shell(folder, `tar -czf ${archive} .`);
    const run = spawnSync(path.join(build, 'rlinsight'), [`input.path=${archive}`, `output.path=${out}`], { env: { ...process.env, TMPDIR: temporary } });
    assert.equal(run.status, 0);
    assert.equal(fs.readFileSync(path.join(out, 'summary.json'), 'utf8'), rlinsight(`input.path=${folder}`).read('summary.json'));
    assert.deepEqual(fs.readdirSync(temporary), []);
  }
});

test('copies count once', () => {
  for (const script of ['zip -q all.zip *.json', 'zstd -q "$@"', 'gzip "$@"; tar -cf last.tar *.gz; gunzip *.gz',
    'mkdir run; mv "$@" run; tar -czf old.tgz run; mv run renamed', 'tar -cf a.tar "$@"; zip -qm b.zip "$@"']) {
    const run = rlinsight(`input.path=${shipped(script)}`);
    assert.deepEqual([run.code, [...new Set(codes(run))], spans(run)], [0, ['duplicate_capture'], planted], script);
  }
});

test('two ranks that wrote the same bytes both count', () => {
  const folder = folderWith(Object.fromEntries([0, 1].map((rank) => [`rank${rank}/stacks.folded`, 'main;work 7\n'])));
  shell(folder, 'zip -qrm rank1.zip rank1');
  assert.equal(rlinsight(`input.path=${folder}`).summary().flame.total, 14);
});

test("an archive that is named after its capture, or made from a home folder, adds nothing of its own", () => {
  const { folder } = demo('mstx', '--ranks=2', '--steps=1', '--kernels=12', '--healthy');
  const expected = spans(rlinsight(`input.path=${folder}`));
  shell(folder, 'for d in $(find . -name "*_ascend_pt"); do tar -C ${d%/*} --remove-files -czf $d.tgz ${d##*/}; done');
  const run = rlinsight(`input.path=${folder}`);
  assert.deepEqual([run.code, spans(run)], [0, expected]);
  const fromHome = rlinsight(`input.path=${shipped('tar --transform "s,^,home/ada/," --remove-files -cf last.tar "$@"')}`);
  assert.equal(fromHome.summary().timeline.spans.at(-1).file, `last.tar/~/${nameOf(2, 0)}`);
});

test('the side files and tensors of other views can be compressed', () => {
  const { folder } = demo('gmm', '--ranks=2', '--steps=1', '--healthy');
  const loads = () => rlinsight(`input.path=${folder}`, 'heatmap.visualizer.dpi=30').summary().heatmap.layers.map((layer) => layer.loads);
  const expected = loads();
  shell(folder, 'gzip -r .');
  assert.deepEqual(loads(), expected);
});

test('a damaged archive or compressed file is a loss that names it, and the rest is kept', () => {
  for (const [script, file, kept] of [
    ['tar --remove-files -cf last.tar "$@"; truncate -s 1600 last.tar', `last.tar/${nameOf(2, 1)}`, 3],
    ['tar --remove-files -cf last.tar "$@"; truncate -s 1024 last.tar', 'last.tar', 3],
    ['tar --remove-files -czf last.tgz "$@"; printf 1234 | dd of=last.tgz bs=1 seek=$(($(stat -c%s last.tgz) - 8)) conv=notrunc status=none', 'last.tgz', 4],
    ['rm "$@"; echo "<html>Sign in</html>" >last.zip', 'last.zip', 2],
    ['zstd -q --rm $2; truncate -s 40 $2.zst', `${nameOf(2, 1)}.zst`, 3],
    ['tar -P --transform "s,.*rank1,../&," --remove-files -cf last.tar "$@"', 'last.tar', 3],
  ]) {
    const run = rlinsight(`input.path=${shipped(script)}`);
    assert.equal(run.code, 4, script);
    assert.ok(run.summary().diagnostics.some((one) => one.severity === 'loss' && one.file === file), run.stderr);
    assert.equal(spans(run).length, kept, script);
  }
});

test('an archive that unpacks like a bomb is refused', heavy, () => {
  const run = rlinsight(`input.path=${shipped('truncate -s 90M zeros.json; tar --remove-files -czf bomb.tgz zeros.json')}`);
  assert.deepEqual([run.code, codes(run), spans(run)], [4, ['over_limit'], planted]);
});

test('a file that looks like a profile and is not read is named', () => {
  const run = rlinsight(`input.path=${shipped('mv $1 $1.bak; mv $2 "$2 (1)"; echo x >host.xplane.pb; seq 999 >last.tar.gz.part-aa; echo x >profile_notes.txt')}`);
  const named = run.summary().diagnostics.filter((one) => one.code === 'not_read').map((one) => one.file);
  assert.deepEqual(named, [`${nameOf(2, 0)}.bak`, `${nameOf(2, 1)} (1)`, 'host.xplane.pb', 'last.tar.gz.part-aa']);
});

test('a rank that is missing from one step is named', () => {
  const run = rlinsight(`input.path=${folderWith({ ...stepFiles(1), ...stepFiles(2, [0]) })}`);
  assert.match(run.stderr, /rank 1 is missing from stages of step 2/);
});

test('a database is read behind a link with its journal, and when it is compressed', () => {
  const { folder } = demo('nvtx', '--ranks=2', '--steps=1', '--kernels=12', '--healthy');
  const name = fs.readdirSync(folder).find((one) => one.endsWith('.1.sqlite'));
  const rows = (input) => rlinsight(`input.path=${input}`).summary().timeline.devices.map((device) => device.busy_ms);
  const [real, linked, packed] = [folderWith(), folderWith(), folderWith()];
  // The copy is made while the writer is open, so all its rows are still in the journal.
  execFileSync('python3', ['-c', `import shutil, sqlite3, sys
live = sqlite3.connect(sys.argv[2] + '.live')
live.execute('PRAGMA journal_mode=WAL')
live.execute('PRAGMA wal_autocheckpoint=0')
live.executescript('\\n'.join(sqlite3.connect(sys.argv[1]).iterdump()))
for ending in ('', '-wal'): shutil.copy(sys.argv[2] + '.live' + ending, sys.argv[2] + ending)`, path.join(folder, name), path.join(real, name)]);
  fs.symlinkSync(path.join(real, name), path.join(linked, name));
  shell(packed, `gzip -c ${path.join(folder, name)} >${name}.gz`);
  const expected = rows(path.join(folder, name));
  assert.ok(expected[0] > 0);
  assert.deepEqual([rows(linked), rows(packed)], [expected, expected]);
});
