// Starts real MPI processes on loopback. A working folder of its own stands in for each node's disk.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { build, filesBelow, folderWith } from './harness.mjs';

export const program = path.join(build, 'rlinsight-mpi');

export const loopback = {
  OMPI_ALLOW_RUN_AS_ROOT: '1',
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
  OMPI_MCA_plm: 'isolated',
  OMPI_MCA_pml: 'ob1',
  OMPI_MCA_btl: 'self,tcp',
  OMPI_MCA_btl_tcp_if_include: 'lo',
  OMPI_MCA_oob_tcp_if_include: 'lo',
  OMPI_MCA_rmaps_base_oversubscribe: '1',
  OMPI_MCA_hwloc_base_binding_policy: 'none',
};

/** One process for each `{ cwd, command }`. Resolves when mpirun has ended. */
export function mpirun(processes, env = {}) {
  const contexts = processes.flatMap(({ cwd, command }) => [':', '-n', '1', '-wdir', cwd, ...command]).slice(1);
  // Two that start at once would race to make and remove the same folder.
  const session = { OMPI_MCA_orte_tmpdir_base: folderWith() };
  const child = spawn('mpirun', ['--timeout', '240', ...contexts], { env: { ...process.env, ...loopback, ...session, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const run = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].setEncoding('utf8').on('data', (text) => (run[stream] += text));
  return new Promise((resolve, reject) => child.on('error', reject).on('close', (code) => resolve({ ...run, code })));
}

/** The same command on each node. */
export async function onNodes(nodes, args, env = {}) {
  const out = path.join(folderWith(), 'out');
  const run = await mpirun(nodes.map((cwd) => ({ cwd, command: [program, `output.path=${out}`, ...args] })), env);
  return { ...run, out, summary: () => JSON.parse(fs.readFileSync(path.join(out, 'summary.json'), 'utf8')) };
}

export const namesBelow = (folder) => filesBelow(folder).map((file) => path.relative(folder, file)).sort();

/** Deals the files out to `count` nodes. Those with the same `unitOf(name)` stay together. */
export function dealOut(folder, count, unitOf) {
  const nodes = Array.from({ length: count }, () => folderWith());
  const turns = new Map();
  for (const name of namesBelow(folder)) {
    if (!turns.has(unitOf(name))) turns.set(unitOf(name), turns.size);
    const copy = path.join(nodes[turns.get(unitOf(name)) % count], name);
    fs.mkdirSync(path.dirname(copy), { recursive: true });
    fs.copyFileSync(path.join(folder, name), copy);
  }
  return nodes;
}

export function assertSameFiles(actual, expected) {
  assert.deepEqual(namesBelow(actual), namesBelow(expected));
  for (const name of namesBelow(expected))
    assert.ok(fs.readFileSync(path.join(actual, name)).equals(fs.readFileSync(path.join(expected, name))), `${name} differs`);
}
