// One file that is large enough for several threads, and databases that must be read only once.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';

import { build, demo, filesBelow, folderWith, rlinsight } from './harness.mjs';

const oneCapture = (kind, ...options) => demo(kind, '--ranks', '1', '--replicas', '0', '--steps', '1', '--healthy', ...options);
const largestFile = (folder) => filesBelow(folder).sort((a, b) => fs.statSync(b).size - fs.statSync(a).size)[0];

for (const [kind, name, options] of [['torch', 'trace.json', ['--kernels', '1000']],
  ['mstx', 'trace_view.json', ['--kernels', '4000', '--text']]]) {
  test(`one large ${kind} trace gives the same bytes on one thread and on several`, () => {
    const bytes = fs.readFileSync(largestFile(oneCapture(kind, ...options).folder));
    const text = kind === 'torch' ? gunzipSync(bytes) : bytes;
    assert.ok(text.length > 4e6, 'it must be many blocks long');
    const packed = gzipSync(text, { level: 1 });
    const cut = (content) => content.subarray(0, Math.floor(content.length * 0.9));
    for (const [content, code] of [[text, 0], [packed, 0], [cut(text), 4], [cut(packed), 4]]) {
      const folder = folderWith({ [name]: content });
      const [alone, ...helped] = [1, 2, 8].map((jobs) => rlinsight(`input.path=${folder}`, `pipeline.jobs=${jobs}`));
      for (const run of [alone, ...helped]) assert.equal(run.code, code, run.stderr);
      for (const file of fs.readdirSync(alone.out)) {
        for (const run of helped) assert.ok(run.read(file) === alone.read(file), `${file} differs`);
      }
    }
  });
}

for (const kind of ['nvtx', 'mstx']) {
  test(`a database of ${kind} kernels is read in one pass`, () => {
    // It is larger than SQLite's cache, so a second pass, or a search for each row, would read it again.
    const database = largestFile(oneCapture(kind, '--kernels', '40000').folder);
    const size = fs.statSync(database).size;
    assert.ok(size > 4e6);
    const run = spawnSync('bash', ['-c', '"$0" "$@" && cat /proc/$$/io; exit', path.join(build, 'rlinsight'),
      `input.path=${database}`, `output.path=${folderWith()}`], { encoding: 'utf8' });
    assert.equal(run.status, 0, run.stderr);
    const bytesRead = Number(/rchar: (\d+)/.exec(run.stdout)[1]);
    assert.ok(bytesRead > size / 2 && bytesRead < 1.1 * size, `${bytesRead} bytes were read of ${size}`);
  });
}

test('a low soft limit on open files costs no database', () => {
  const { folder } = demo('nvtx', '--ranks=4', '--replicas=0', '--steps=1', '--stages=1', '--kernels=20000');
  const out = folderWith();
  const run = spawnSync('bash', ['-c', 'ulimit -Sn 5 && exec "$0" "$@"', path.join(build, 'rlinsight'), `input.path=${folder}`,
    `output.path=${out}`, 'pipeline.jobs=4'], { encoding: 'utf8' });
  assert.equal(run.status, 0, run.stderr);
  const { spans } = JSON.parse(fs.readFileSync(path.join(out, 'summary.json'))).timeline;
  assert.deepEqual(new Set(spans.map((span) => span.rank).filter((rank) => rank !== null)), new Set([0, 1, 2, 3]));
});
