// Traces that pass a limit, or never seem to end. Gzip members may follow each other, so they are quick to make.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { gzipSync } from 'node:zlib';

import { build, folderWith } from './harness.mjs';

const MIB = 2 ** 20;
const HEAD = '{"traceEvents":[';

const event = ({ cat = 'kernel', name = 'k', pid = 0, tid = 7, ts = 5 } = {}) =>
  `{"ph":"X","cat":"${cat}","name":"${name}","pid":${pid},"tid":${tid},"ts":${ts},"dur":1},`;

/** `head`, and then 8 GiB of `filler`. */
export function endless(head, filler) {
  const member = gzipSync(filler.repeat(Math.ceil((4 * MIB) / filler.length)));
  return Buffer.concat([gzipSync(head), ...Array(2048).fill(member)]);
}

/** A trace that packs no better than a real one. */
export function numbered(count, eventAt) {
  const members = [gzipSync(HEAD)];
  for (let first = 0; first < count; first += 50_000) {
    const events = Array.from({ length: Math.min(50_000, count - first) }, (_, index) => eventAt(first + index));
    members.push(gzipSync(events.join(''), { level: 1 }));
  }
  return Buffer.concat(members);
}

/** Each makes a file's content, and gives the cause that its refusal must name. */
export const BOMBS = {
  'zero bytes': [() => endless('', '\0'), /starts with zero bytes/],
  'zero bytes among events': [() => endless(HEAD + event(), '\0'), /no event could be read for 32 MiB/],
  'blanks': [() => endless(HEAD + event(), ' \n'), /run of blanks is longer than 32 MiB/],
  'one string': [() => endless(`${HEAD}{"name":"`, 'a'), /one value .* is longer than 32 MiB/],
  'nesting': [() => endless(`${HEAD}{"args":`, '['), /nested more than 256 deep/],
  'empty events': [() => endless(HEAD, '{},'), /first 80 MiB are packed more than 500 to 1/],
  'one kernel over and over': [() => endless(HEAD, event()), /first 256 MiB are packed more than 200 to 1/],
  'different names': [() => numbered(2_000_001, (n) => event({ name: `k${n}` })), /more than 2,000,000 different names/],
  'streams': [() => numbered(100_001, (n) => event({ tid: n })), /more than .* 100,000 streams/],
  'devices': [() => numbered(1001, (n) => event({ pid: n })), /more than 1,000 devices/],
  'spans': [() => numbered(1_000_001, (n) => event({ cat: 'user_annotation', name: 'actor_update', ts: 2 * n + 1 })),
    /more than 1,000,000 spans/],
};

/** Runs rlinsight under `ulimit -v`, and ends one that hangs. */
export function confined(mebibytes, folder, ...keys) {
  const out = folderWith();
  const start = process.hrtime.bigint();
  const run = spawnSync('bash', ['-c', `ulimit -v ${mebibytes * 1024} -t 60 && exec "$0" "$@"`,
    path.join(build, 'rlinsight'), `input.path=${folder}`, `output.path=${out}`, ...keys], { encoding: 'utf8' });
  return { code: run.status, stderr: run.stderr, out, seconds: Number(process.hrtime.bigint() - start) / 1e9 };
}
