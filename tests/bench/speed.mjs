// Times the default run beside programs that read the same files on the same cores.
// Usage: node tests/bench/speed.mjs [FOLDER | torch | mstx | dense] [--rounds=N] [--beside=PROGRAM]
// The three words generate a synthetic run. The baseline is `gzip -t` for compressed traces, or md5sum.
// PROGRAM is another build of rlinsight, such as the last release.
import fs from 'node:fs';

import { demo, filesBelow } from '../cli/harness.mjs';
import { alternating, beside, defaultRun, isInstalled, machine, median, onAllCores, resources, roundsOr, words } from './measure.mjs';

const SYNTHETIC = {
  torch: ['torch', '--kernels=4300'],
  mstx: ['mstx', '--text', '--device-only', '--kernels=17000'],
  dense: ['mstx', '--text', '--kernels=25000', '--steps=1'],
};
const JSON_LOAD = `import gzip, json, sys
for name in sys.argv[1:]: json.load((gzip.open if name.endswith('.gz') else open)(name, 'rb'))`;

const input = words[0] ?? 'torch';
const rounds = roundsOr(7);
const folder = Object.hasOwn(SYNTHETIC, input) ? demo(...SYNTHETIC[input], '--replicas=0').folder : input;
const compressed = filesBelow(folder).filter((file) => file.endsWith('.gz'));
const files = compressed.length > 0 ? compressed : filesBelow(folder);
const baseline = compressed.length > 0 ? ['gzip', '-t'] : ['md5sum'];

const contenders = new Map([[baseline.join(' '), onAllCores(baseline, files)], ['rlinsight', defaultRun(folder)]]);
if (beside) contenders.set('beside', [beside, ...defaultRun(folder).slice(1)]);
if (compressed.length > 0) {
  // The floor: igzip inflates with the same library, and does nothing else.
  if (isInstalled('igzip')) contenders.set('igzip -t', onAllCores(['igzip', '-t'], files));
  else console.error('The inflate floor needs igzip: apt-get install isal');
}
const times = alternating(rounds, ...contenders.values());
const row = (name, seconds, ratio, rest) => console.log(`${name.padEnd(10)} ${seconds.toFixed(2).padStart(6)} s  ${ratio.toFixed(2)}  ${rest}`);

const megabytes = files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6;
console.log(`${machine}; ${files.length} files, ${megabytes.toFixed(0)} MB on disk; median of ${rounds}, and ratio to the baseline`);
[...contenders].forEach(([name, command], index) => {
  const ratios = times[index].map((seconds, round) => seconds / times[0][round]);
  const range = index === 0 ? '' : `(${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)})`;
  row(name, median(times[index]), median(ratios), ['rlinsight', 'beside'].includes(name) ? `${range}, ${resources(command).memory}` : range);
});

try {
  const python = resources(onAllCores(['python3', '-c', JSON_LOAD], files.filter((file) => /\.json(\.gz)?$/.test(file))));
  row('json.load', python.seconds, python.seconds / median(times[0]), `(one round), ${python.memory} in each process`);
} catch (error) {
  console.error(`Python's json.load could not read the files. ${error.message.slice(0, 600)}`);
}
