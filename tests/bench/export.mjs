// Times a run that exports every event of gzipped torch traces, against `gzip -t` of the same files on the same cores.
import fs from 'node:fs';
import path from 'node:path';

import { build, demo, filesBelow, folderWith } from '../cli/harness.mjs';
import { cores, machine, measure, median, roundsOr, words } from './measure.mjs';

const megabytes = (files) => files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6;

/** Takes [FOLDER] [--rounds=N] from the command line. `target` has the most `ratio`, `mebibytes`, and `size` over the input's. */
export function timeExport(type, name, target) {
  const folder = words[0] ?? demo('torch', '--replicas', '0', '--kernels', '4300').folder;
  const rounds = roundsOr(5);
  const files = filesBelow(folder).filter((file) => file.endsWith('.gz'));
  if (files.length === 0) throw new Error(`${folder} has no gzipped trace`);
  const out = folderWith();
  const command = [path.join(build, 'rlinsight'), `input.path=${folder}`, `output.path=${out}`,
    `timeline.visualizer.type=${type}`, `pipeline.jobs=${cores}`];

  // The two alternate, so that a change in the machine's load hits both.
  const pairs = Array.from({ length: rounds }, () =>
    [measure(command), measure(['xargs', '-0', '-n', '1', '-P', String(cores), 'gzip', '-t'], files.join('\0'))]);
  const ratio = (clock) => median(pairs.map(([ours, theirs]) => ours[clock] / theirs[clock]));
  const times = (side) => ['wall', 'cpu'].map((clock) => `${median(pairs.map((pair) => pair[side][clock])).toFixed(2)} s ${clock}`).join(', ');
  const peak = Math.max(...pairs.map(([ours]) => ours.mebibytes));
  const size = megabytes([path.join(out, name)]);
  const met = ratio('wall') <= target.ratio && peak <= target.mebibytes && size < (target.size ?? Infinity) * megabytes(files);

  console.log(`machine      ${machine}`);
  console.log(`input        ${files.length} files, ${megabytes(files).toFixed(1)} MB`);
  console.log(`output       ${size.toFixed(1)} MB`);
  console.log(`rlinsight    ${times(0)} (median of ${rounds})`);
  console.log(`gzip -t      ${times(1)}`);
  console.log(`ratio        ${ratio('wall').toFixed(2)} wall, ${ratio('cpu').toFixed(2)} cpu`);
  console.log(`peak memory  ${peak.toFixed(0)} MiB`);
  console.log(`target       ${met ? 'met' : 'missed'}`);
  process.exitCode = met ? 0 : 1;
}
