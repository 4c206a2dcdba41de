// A full disk, an unwritable folder or a signal leaves the output folder as it was, and is explained.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { build, demo, folderWith, rlinsight, torchTrace } from './harness.mjs';

const program = path.resolve(build, 'rlinsight');
const traces = () => folderWith({ 'prof_rank-0.json': torchTrace(0, 5), 'prof_rank-1.json': torchTrace(1, 7) });
const contentsOf = (folder) => Object.fromEntries(fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]));
const keys = (out, types = 'html,csv') => [`input.path=${traces()}`, `output.path=${out}`, `timeline.visualizer.type=[${types}]`];
const inShell = (script, args, options) => spawnSync('bash', ['-c', script, program, ...args], { encoding: 'utf8', ...options });
const earlierReport = contentsOf(rlinsight(`input.path=${traces()}`, 'timeline.visualizer.type=[html,csv]').out);

test('a limit on file size leaves the earlier report, or no folder at all', () => {
  const out = folderWith(earlierReport);
  for (const folder of [out, path.join(out, 'new/deeper')]) {
    const run = inShell('ulimit -f 16; exec "$0" "$@"', keys(folder));
    assert.equal(run.status, 1);
    assert.match(run.stderr, /cannot write .*rl_timeline\.html: File too large.*Set output\.path/);
    assert.deepEqual(contentsOf(out), earlierReport);
  }
});

test('a full disk is named, and nothing is left on it', (t) => {
  const disk = folderWith();
  // In a mount namespace of its own, which ends with the shell.
  const onSmallDisk = (script, ...args) => spawnSync('unshare', ['--map-root-user', '--mount', 'bash', '-c',
    `mount -t tmpfs -o size=32k tmpfs "$PWD" && cd "$PWD" && { ${script}; }`, program, ...args], { cwd: disk, encoding: 'utf8' });
  if (onSmallDisk('true').status !== 0) return t.skip('no tmpfs can be mounted here');
  const run = onSmallDisk('echo "# rlinsight report" >summary.md; "$0" "$@"; echo "exit $?"; ls -A; cat summary.md', ...keys(disk));
  assert.equal(run.stdout, 'exit 1\nsummary.md\n# rlinsight report\n');
  assert.match(run.stderr, /No space left on device/);
});

test('an unwritable folder is refused before anything is read', (t) => {
  const out = folderWith();
  fs.chmodSync(out, 0o555);
  // Root may write anywhere, until it gives up that right.
  const plainly = process.getuid() === 0 ? 'setpriv --bounding-set=-dac_override --inh-caps=-dac_override' : '';
  if (inShell(`${plainly} test ! -w "$1"`, [out]).status !== 0) return t.skip('this user can write to any folder');
  const run = inShell(`exec ${plainly} "$0" "$@"`, keys(path.join(out, 'report')));
  assert.equal(run.status, 1);
  assert.match(run.stderr, /^error: cannot write .*report: Permission denied/);
  assert.deepEqual(fs.readdirSync(out), []);
});

test('files and folders that can be listed but not looked at are lost', (t) => {
  const input = folderWith({
    'prof_rank-0.json': torchTrace(0, 5), 'shut/prof_rank-1.json': torchTrace(1, 5), 'shut/more/prof_rank-2.json': torchTrace(2, 5),
  });
  const shut = path.join(input, 'shut');
  fs.chmodSync(shut, 0o444);
  t.after(() => fs.chmodSync(shut, 0o755));
  const rights = '-dac_override,-dac_read_search';
  const plainly = process.getuid() === 0 ? `setpriv --bounding-set=${rights} --inh-caps=${rights}` : '';
  if (inShell(`${plainly} test ! -x "$1"`, [shut]).status !== 0) return t.skip('this user can enter any folder');
  const run = inShell(`exec ${plainly} "$0" "$@"`, [`input.path=${input}`, `output.path=${folderWith()}`]);
  assert.equal(run.status, 4);
  assert.match(run.stderr, /shut\/prof_rank-1.json: .*Permission denied/);
  assert.match(run.stderr, /shut\/more: .*Permission denied/);
});

test('standard output on a full disk is an error, and a reader that has left is none', () => {
  const out = folderWith();
  const full = inShell('exec "$0" "$@" >/dev/full', keys(out));
  assert.equal(full.status, 1);
  assert.match(full.stderr, /cannot write to standard output: No space left on device.*The report itself was written/);
  assert.equal(JSON.parse(contentsOf(out)['summary.json']).complete, true);
  assert.equal(inShell('exec "$0" --cfg >/dev/full', []).status, 1);
  assert.equal(inShell('exec > >(true); wait $!; exec "$0" "$@"', keys(out)).status, 0);
});

test('with standard error closed, no log line ends up in an output', () => {
  const [open, closed] = ['', '2>&-'].map((redirection) => {
    const out = folderWith();
    const input = folderWith({ 'run/prof_rank-0.json': torchTrace(0, 5) });
    inShell(`exec "$0" "$@" ${redirection}`, [`input.path=${input}/run`, `output.path=${out}`, 'timeline.visualizer.type=perfetto']);
    return contentsOf(out);
  });
  assert.ok('rl_timeline.pftrace' in open);
  assert.deepEqual(closed, open);
});

test('a name that is too long is refused before anything is replaced', () => {
  const out = folderWith();
  const run = inShell('exec "$0" "$@"', [`input.path=${demo('gmm', '--ranks=2', '--steps=1').folder}`, `output.path=${out}/${'n'.repeat(260)}.png`]);
  assert.match(run.stderr, /File name too long\. No output was written or changed/);
  assert.deepEqual(fs.readdirSync(out), []);
});

test('a database with a journal is a loss when it cannot be copied, and the other files are kept', () => {
  const input = folderWith({ 'prof_rank-0.json': torchTrace(0, 5), 'worker.sqlite': 'SQLite format 3\0', 'worker.sqlite-wal': 'x'.repeat(2 ** 20) });
  const scratch = folderWith();
  for (const [TMPDIR, cause] of [[path.join(scratch, 'absent'), 'No such file or directory'], [scratch, 'File too large']]) {
    const out = folderWith();
    const run = inShell('ulimit -f 512; exec "$0" "$@"', [`input.path=${input}`, `output.path=${out}`], { env: { TMPDIR } });
    assert.equal(run.status, 4);
    assert.match(run.stderr, new RegExp(`worker\\.sqlite: a temporary copy cannot be written in .*${cause}\\. Set TMPDIR`));
    assert.ok('rl_timeline.html' in contentsOf(out));
    assert.deepEqual(fs.readdirSync(scratch), []);
  }
});

/** Starts the program, and sends the signal as soon as `isTime(stderr)`. */
async function interrupted(signal, args, isTime, prelude = '') {
  const child = spawn('bash', ['-c', `${prelude} exec "$0" "$@"`, program, ...args], { stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  while (child.exitCode === null && child.signalCode === null && !isTime(stderr)) await nextTurn();
  child.kill(signal);
  const [code, endedBy] = await closed;
  return { code, endedBy, stderr };
}

// Long enough to be caught at work, and read a second time while the Perfetto trace is written.
const kernels = Array.from({ length: 30_000 }, (_, i) => ({ ph: 'X', cat: 'kernel', name: `k${i}`, pid: 0, tid: 7, ts: 1000 + 9 * i, dur: 5 }));
const longRun = folderWith(Object.fromEntries([0, 1, 2, 3].map((rank) =>
  [`prof_rank-${rank}.json`, JSON.stringify({ distributedInfo: { rank }, traceEvents: kernels })])));
const longKeys = (out) => [`input.path=${longRun}`, `output.path=${out}`, 'pipeline.jobs=3', 'timeline.visualizer.type=[csv,perfetto]'];
const isReading = (stderr) => stderr.includes('reading 4 captures');

/** On a busy machine the program can be done before the signal is sent. That shows nothing, so it is tried again. */
async function caughtAtWork(signal, isTime) {
  for (let attempt = 0; attempt < 20; attempt++) {
    const out = folderWith(earlierReport);
    const run = await interrupted(signal, longKeys(out), (stderr) => isTime(stderr, out));
    if (run.code !== 0 && !run.stderr.includes('after the outputs were written')) return { ...run, out };
  }
  assert.fail('the program always finished first');
}

for (const [signal, moment, isTime] of [
  ['SIGINT', 'parsing', isReading],
  ['SIGINT', 'writing', (_, out) => fs.readdirSync(out).length >= 6],
  ['SIGTERM', 'writing', (_, out) => fs.readdirSync(out).length >= 5],
  ['SIGHUP', 'parsing', isReading],
  ['SIGUSR1', 'writing', (_, out) => fs.readdirSync(out).length >= 5],
]) {
  test(`${signal} while ${moment} says so, and changes no output`, async () => {
    const run = await caughtAtWork(signal, isTime);
    assert.equal(run.endedBy, signal);
    assert.match(run.stderr, new RegExp(`error: stopped by .*${signal}.*No output was written or changed`));
    assert.deepEqual(contentsOf(run.out), earlierReport);
  });
}

test('a hang-up that is ignored, as under nohup, stays ignored', async () => {
  const out = folderWith();
  assert.equal((await interrupted('SIGHUP', longKeys(out), isReading, "trap '' HUP;")).code, 0);
  assert.equal(JSON.parse(fs.readFileSync(path.join(out, 'summary.json'), 'utf8')).complete, true);
});
