// Input past the limits that bombs.mjs does not cover. `costly` cases run only in the benchmark `refusals`.
import path from 'node:path';
import { gzipSync } from 'node:zlib';

import { confined, endless, numbered } from './bombs.mjs';
import { folderWith, torchTrace } from './harness.mjs';

const MIB = 2 ** 20;
const bytes = (text) => Buffer.from(text, 'latin1');
const repeated = (count, partAt, between = '') => Array.from({ length: count }, (_, index) => partAt(index)).join(between);

const STEPS = repeated(5, (n) => `step:${n + 1} - timing_s/gen:3 - timing_s/step:4\n`);

function withChecksum(data) {
  let crc = ~0;
  for (const byte of data) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82F63B78 : 0);
  }
  const masked = Buffer.alloc(4);
  masked.writeUInt32LE((((~crc >>> 15) | (~crc << 17)) + 0xA282EAD8) >>> 0);
  return Buffer.concat([data, masked]);
}

/** The start of a TensorBoard record. */
function recordHeader(length) {
  const size = Buffer.alloc(8);
  size.writeUInt32LE(length);
  return withChecksum(size);
}

const EVENT = bytes('\x10\x01\x2a\x16\x0a\x14\x0a\x0dtiming_s/step\x15\0\0\x80\x40');
const RECORD = Buffer.concat([recordHeader(EVENT.length), withChecksum(EVENT)]);

function tarHeader(name, size, type = '0', link = '') {
  const header = Buffer.alloc(512);
  const fields = { 0: name, 100: '644', 124: size.toString(8), 148: ' '.repeat(8), 156: type, 157: link, 257: 'ustar\x0000' };
  for (const [offset, text] of Object.entries(fields)) header.write(text, Number(offset));
  header.write(`${header.reduce((sum, byte) => sum + byte).toString(8)}\0`, 148);
  return header;
}

const member = (name, content, type) =>
  Buffer.concat([tarHeader(name, content.length, type), content, Buffer.alloc(-content.length & 511)]);
const tar = (...members) => Buffer.concat([...members, Buffer.alloc(1024)]);

/** A zstd frame of `mebibytes` equal bytes, whose reader must keep 2 ** `windowBits` of them. */
function zstd(head, letter, mebibytes, windowBits = 20) {
  const block = (size, type, content) => {
    const header = Buffer.alloc(3);
    header.writeUIntLE(size * 8 + type, 0, 3);
    return Buffer.concat([header, bytes(content)]);
  };
  return Buffer.concat([bytes('\x28\xb5\x2f\xfd\0'), Buffer.of((windowBits - 10) * 8), block(head.length, 0, head),
    ...Array(8 * mebibytes).fill(block(MIB / 8, 2, letter)), block(0, 1, '')]);
}

const event = (cat, name, n, args = '') =>
  `{"ph":"X","cat":"${cat}","name":"${name}","pid":0,"tid":7,"ts":${2 * n + 1},"dur":1,"args":{${args}}},`;
const traceOf = (count, eventAt) => Buffer.concat([numbered(count, eventAt), gzipSync(`${event('kernel', 'k', 0).slice(0, -1)}]}`)]);
const collective = (n, args) => event('kernel', 'nccl', n, `"Collective name":"allreduce",${args}`);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const summary = (members) => `{"format":1,"complete":true,"diagnostics":[],${members}}`;
const ALIASES = `a0: &a0 [x, x]\n${repeated(30, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`;

const input = (name, content, code, cause, more) => ({ name: `in/${name}`, content, code, cause, ...more });
const given = (key, content, code, cause, more) => ({ name: 'given', key, content, code, cause, ...more });
const costly = true;
// No limit applies, so the file is read, in the same memory.
const READ = /read \d of \d captures? \(100%\)/;

export const OVERSIZED = {
  'an endless line of a log': input('bad.log.gz', () => endless(STEPS, 'a'), 4, /like a bomb/),
  'metrics of a log': input('bad.log', () => `${STEPS}step:6${repeated(50_000, (n) => ` - a/m${n}:1`)}\n`,
    4, /more than 4,096 metrics/),
  'timers of a log': input('bad.log', () => `${STEPS}step:6${repeated(50_000, (n) => ` - timing_s/t${n}:1`)}\n`,
    4, /or 256 timers/),
  'runs of a table': input('bad.csv', () => `Step${repeated(257, (n) => `,r${n} - timing_s/step`)}\n1${',4'.repeat(257)}\n`,
    4, /more than 256 runs/),
  'records of a log': input('bad.log',
    () => `step:1${repeated(255, (n) => ` - timing_s/t${n}:0`)}${repeated(600_000, (n) => ` - timing_s/step:1\nstep:${n + 2}`)}\n`,
    4, /only its first 520,224 records fit/, { costly, mebibytes: 4096 }),
  'launches of a log': input('bad.log', () => repeated(10_000, (n) => STEPS.replaceAll('step:4', `step:4.${n}1`)),
    4, /only the last 4,096 launches/, { costly }),
  'one step over and over': input('bad.log.gz', () => endless(STEPS, 'step:6 - timing_s/step:4\n'),
    4, /like a bomb/, { costly }),
  'a TensorBoard record of 4 GB': input('bad.tfevents', () => Buffer.concat([RECORD, recordHeader(0xFFFFFFFF)]),
    0, /ends in the middle of a record/),
  'zero bytes among TensorBoard records': input('bad.tfevents.gz', () => endless(RECORD, '\0'),
    4, /like a bomb/, { costly }),
  'TensorBoard records that each claim 15 MiB': input('bad.tfevents',
    () => Buffer.concat([RECORD, ...Array(2_000_000).fill(recordHeader(15 * MIB))]),
    4, /damaged/, { costly }),

  'an endless member': input('bad.tar.gz', () => endless(tarHeader('a.json', 2 ** 33 - 1), 'a'), 4, /like a bomb/),
  'an endless member that is passed over': input('bad.tar.gz', () => endless(tarHeader('a.py', 2 ** 33 - 1), 'a'),
    4, /like a bomb/),
  'hard links': input('bad.tar.gz',
    () => gzipSync(tar(member('a', Buffer.alloc(MIB)), ...Array.from({ length: 500 }, (_, n) => tarHeader(`l${n}`, 0, '1', 'a')))),
    4, /like a bomb/),
  'archives within archives': input('bad.tar', () => [1, 2, 3].reduce((inner) => tar(member('a.tar', inner)), tar()),
    4, /within 3 other archives/),
  'folders within folders': input('bad.tar',
    () => tar(member('.READ@LongLink', bytes(`${'a/'.repeat(400_000)}b`), 'L'), member('b', bytes('{}'))),
    4, /more than 100 folders deep/),
  'members': input('bad.tar', () => tar(Buffer.alloc(512 * 1_000_001, tarHeader('a.py', 0))),
    4, /over 1,000,000 members/, { costly }),
  'a zstd trace': input('bad.json.zst', () => zstd('{"traceEvents":[{"name":"', 'a', 8192), 4, /longer than 32 MiB/),
  'a zstd database': input('worker_process_1.sqlite.zst', () => zstd('SQLite format 3\0', '\0', 8192), 4, /like a bomb/),
  'a zstd window of 2 GiB': input('prof_rank-1.json.zst', () => zstd('{"traceEvents":[', ' ', 1, 31),
    4, /window of more than 128 MiB.*--long=31/),

  'names of host calls': input('bad.json.gz', () => traceOf(2_000_010, (n) => event('cpu_op', `f${n}`, n)),
    0, /different names to keep/, { costly }),
  'shapes': input('bad.json.gz',
    () => traceOf(1_200_000, (n) => event('cpu_op', 'aten::mm', n, `"Input Dims":[[${n},1024],[1024,1024]],"Input type":["float","float"]`)),
    0, /different shapes to keep/, { costly }),
  'operands of one shape': input('bad.json.gz',
    () => traceOf(1, () => event('cpu_op', 'aten::mm', 0, `"Input Dims":[${'[],'.repeat(10_000_000)}[]]`)),
    4, /not enough memory/, { costly }),
  'arguments': input('bad.json.gz',
    () => traceOf(1_200_000, (n) => event('kernel', 'k', n, `"grid":[${n},1,1],"block":[1,1,1]`)),
    0, /different arguments to keep/, { costly, keys: ['timeline.visualizer.type=perfetto'] }),
  'groups': input('bad.json.gz', () => traceOf(300_000, (n) => collective(n, `"Process Group Name":"${n}","Group size":2`)),
    0, READ, { costly }),
  'members of a group': input('bad.json.gz',
    () => traceOf(4, (n) => collective(n, `"Process Group Name":"${n}","Group size":${[2 ** 22, 2 ** 22, 2 ** 31, 2 ** 62][n]},"Global rank start":0,"Global rank stride":1`)),
    0, READ),
  'listed members of a group': input('bad.json.gz',
    () => traceOf(1, (n) => collective(n, `"Process Group Name":"0","Process Group Ranks":"[${repeated(3_000_000, String, ',')}]"`)),
    0, READ, { costly }),
  'ranks of the world': input('bad.json',
    () => `{"distributedInfo":{"rank":2000000000,"world_size":2000000001},"traceEvents":[${collective(0, '"Process Group Name":"0","Group size":2000000001').slice(0, -1)}]}`,
    0, READ),

  "nesting in a summary's format": given('baseline.path', () => `{"format":${nested(500_000)}}`,
    1, /format is no single value/),
  "nesting in a summary's steps": given('baseline.path',
    () => summary(`"timeline":{"steps":[{"stages":${nested(500_000)}}]}`),
    1, /it is damaged/),
  "nesting in a summary's log": given('baseline.path', () => summary(`"log":{"runs":${nested(500_000)}}`),
    1, /cannot use .* as a baseline/, { keys: ['preset=log'] }),
  "runs in a summary's log": given('baseline.path', () => summary(`"log":{"runs":[${'{},'.repeat(300_000)}{}]}`),
    1, /it is damaged/, { keys: ['preset=log'] }),
  'an endless summary': given('baseline.path', () => endless(summary('"a":[').slice(0, -1), '1,'), 1, /like a bomb/),

  'scenarios': { keys: [`timeline.what_if=[${repeated(65, () => "'comm=2'", ',')}]`], code: 2, cause: /65 scenarios, above the limit of 64/ },
  'targets of a scenario': { keys: [`timeline.what_if=['${repeated(3000, () => 'kernel:gemm=1000+rank:0=1000', '+')}']`], code: 0, cause: READ },
  'ranks of a scenario': { keys: ["timeline.what_if=['rank:0-9223372036854775807=2']"], code: 0, cause: READ },

  'entries of a table of kernels': given('timeline.parser.kernel_table',
    () => `communication: [${repeated(120_000, (n) => `k${n}`, ',')}]`,
    0, READ, { costly }),
  'entries of a table of devices': given('timeline.parser.device_table',
    () => `devices: [${repeated(1001, (n) => `{name: d${n}}`, ',')}]`,
    2, /more than 1,000 devices/),
  'entries of a table of timers': given('log.parser.timer_table',
    () => `verl: {timers: {${repeated(1000, (n) => `t${n}: {inside: t${n + 1}}`, ',')}}}`,
    2, /more than 1,000 frameworks and timers/),
};

for (const key of ['timeline.parser.kernel_table', 'timeline.parser.device_table', 'log.parser.timer_table']) {
  OVERSIZED[`bytes of ${key}`] = given(key, () => '#'.repeat(MIB + 1), 2, /1 MiB/);
  OVERSIZED[`nesting in ${key}`] = given(key, () => nested(400_000), 2, /nested more than 32 deep/);
  OVERSIZED[`aliases in ${key}`] = given(key, () => ALIASES, 2, /expand beyond 64 MiB/);
}

/** Runs one case under `ulimit -v`, beside a sound trace and a sound log. */
export function runOversized({ name, key, content, keys = [], mebibytes = 1024 }) {
  const folder = folderWith({ 'in/prof_rank-0.json': torchTrace(0, 5), 'in/train.log': STEPS, ...(name && { [name]: content() }) });
  return confined(mebibytes, path.join(folder, 'in'), 'pipeline.jobs=2', ...keys, ...(key ? [`${key}=${path.join(folder, name)}`] : []));
}
