// Times a run with the page and the database on gzipped torch traces, against `gzip -t` of the same files on the same cores.
// Usage: node tests/bench/sql.mjs [FOLDER] [--rounds=N]
// Without FOLDER it generates a synthetic run. The target is at most 4 times the baseline, and 256 MiB. Needs GNU time.
import { timeExport } from './export.mjs';

timeExport('[html,sqlite]', 'rl_timeline.sqlite', { ratio: 4, mebibytes: 256 });
