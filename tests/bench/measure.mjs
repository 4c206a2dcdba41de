// What the benchmarks of reading share.
import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { build, folderWith } from '../cli/harness.mjs';

const commandLine = parseArgs({ options: { rounds: { type: 'string' }, beside: { type: 'string' } }, allowPositionals: true });
/** The words of the command line, without its options. */
export const words = commandLine.positionals;
/** Another build of rlinsight, for the benchmarks that compare two. */
export const { beside } = commandLine.values;

export function roundsOr(usual) {
  const rounds = Number(commandLine.values.rounds ?? usual);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a whole number from 1');
  return rounds;
}

export const cores = Number(spawnSync('nproc', { encoding: 'utf8' }).stdout);
export const machine = `${cores} cores of ${os.cpus()[0].model}`;

export const median = (values) => [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];

export const isInstalled = (program) => spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0;

/** Wall seconds, and what the command printed. */
export function timed([program, ...args]) {
  const start = process.hrtime.bigint();
  const run = spawnSync(program, args, { encoding: 'utf8' });
  if (run.status !== 0) throw new Error(`${program} failed: ${run.error ?? run.stderr}`);
  return { seconds: Number(process.hrtime.bigint() - start) / 1e9, stdout: run.stdout, stderr: run.stderr };
}

/** Wall and CPU seconds and peak memory, by GNU time. */
export function measure(command, input) {
  const run = spawnSync('/usr/bin/time', ['-f', '%e %U %S %M', ...command], { input, stdio: ['pipe', 'ignore', 'pipe'], encoding: 'utf8' });
  if (run.status !== 0) throw new Error(`${command[0]} failed: ${run.error ?? run.stderr}`);
  const [wall, user, system, kibibytes] = run.stderr.trim().split('\n').pop().split(' ').map(Number);
  return { wall, cpu: user + system, mebibytes: kibibytes / 1024 };
}

export const defaultRun = (folder, ...keys) =>
  [path.join(build, 'rlinsight'), `input.path=${folder}`, `output.path=${folderWith()}`, ...keys];

/** The command that runs `command` on the files, one process for each core. */
export function onAllCores(command, files) {
  const list = path.join(folderWith({ list: files.join('\0') }), 'list');
  return ['xargs', '-0', '-a', list, '-n', String(Math.ceil(files.length / 64)), '-P', String(cores), ...command];
}

/** Each one's seconds by round. They alternate, so that a change in load hits all; a first round warms the page cache. */
export function alternating(rounds, ...commands) {
  const table = Array.from({ length: rounds + 1 }, () => commands.map((command) => timed(command).seconds)).slice(1);
  return commands.map((_, index) => table.map((row) => row[index]));
}

/** The peak memory of the largest process, and how much all of them read. */
export function resources(command) {
  if (!isInstalled('/usr/bin/time')) throw new Error('Measuring memory needs GNU time: apt-get install time');
  const run = timed(['bash', '-c', '/usr/bin/time -f %M "$@" >/dev/null && cat /proc/$$/io; exit', 'bash', ...command]);
  const mebibytes = Number(run.stderr.trim().split('\n').pop()) / 1024;
  return { seconds: run.seconds, memory: `${mebibytes.toFixed(0)} MiB`, bytesRead: Number(/rchar: (\d+)/.exec(run.stdout)[1]) };
}
