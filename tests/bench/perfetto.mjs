// Times the full Perfetto export of gzipped torch traces, against `gzip -t` of the same files on the same cores.
// Usage: node tests/bench/perfetto.mjs [FOLDER] [--rounds=N]
// Without FOLDER it generates a synthetic run. The target is at most 3 times the baseline, 512 MiB, and a file
// smaller than the input. Needs GNU time.
import { timeExport } from './export.mjs';

timeExport('perfetto', 'rl_timeline.pftrace', { ratio: 3, mebibytes: 512, size: 1 });
