// The sources against the table of modules in docs/architecture.md.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { filesBelow, root } from './harness.mjs';

const read = (file) => fs.readFileSync(path.join(root, file), 'utf8');
const namesIn = (cell) => [...cell.matchAll(/`(\w+)`/g)].map((match) => match[1]);
const entriesOf = (folder) => fs.readdirSync(path.join(root, folder), { withFileTypes: true });
const foldersIn = (folder) => entriesOf(folder).filter((entry) => entry.isDirectory()).map(({ name }) => name);

const sourcesBelow = (folder) => filesBelow(path.join(root, folder)).map((file) => path.relative(root, file));

/** What each module may use. "all" is every module in the rows below. */
function documentedUses() {
  const section = read('docs/architecture.md').split('## Modules')[1].split('\n## ')[0];
  const rows = section.split('\n').filter((line) => /^\| `\w+`/.test(line)).map((line) => line.split('|'));
  return new Map(rows.flatMap(([, modules, , cell], index) => {
    const below = /\ball\b/.test(cell) ? rows.slice(index + 1).flatMap((row) => namesIn(row[1])) : [];
    const uses = [...namesIn(cell), ...below, 'base'];
    return namesIn(modules).map((module) => [module, uses.filter((used) => used !== module)]);
  }));
}

/** The module of a file below src/, include/rlinsight/ or tests/unit/: "trace", or "views/flame". */
const moduleOf = (file) => /^(?:src|include\/rlinsight|tests\/unit)\/((?:views\/)?[^/]+)/.exec(file)[1];
const rowOf = (module) => module.split('/')[0];

function includedFiles(file) {
  return [...read(file).matchAll(/^#include ["<](rlinsight\/[^">]+)|^#include "([^"]+)/gm)].map(([, shared, local]) =>
    shared ? `include/${shared}` : path.join(local.startsWith('views/') ? 'src' : path.dirname(file), local));
}

const uses = documentedUses();
const views = foldersIn('src/views').sort();
const sources = [...sourcesBelow('src'), ...sourcesBelow('include')].filter((file) => /\.(cpp|h|ts)$/.test(file));
const crossings = sources.flatMap((file) => includedFiles(file).map((header) => [file, header]))
  .filter(([file, header]) => moduleOf(file) !== moduleOf(header));

test('every folder of sources is a documented module', () => {
  assert.deepEqual(foldersIn('src').sort(), [...uses.keys()].sort());
  assert.deepEqual(foldersIn('include/rlinsight').filter((module) => !uses.has(module)), []);
});

test('the documented modules form no cycle', () => {
  const visit = (module, users) => {
    assert.ok(!users.includes(module), [...users, module].join(' uses '));
    for (const used of uses.get(module)) visit(used, [...users, module]);
  };
  for (const module of uses.keys()) visit(module, []);
});

test('a file includes only the modules that its own may use, so no view includes another', () => {
  assert.ok(crossings.length > 0);
  assert.deepEqual(crossings.filter(([file, header]) => !uses.get(rowOf(moduleOf(file))).includes(rowOf(moduleOf(header)))), []);
});

test('only headers below include/ cross modules, and the row of each view', () => {
  assert.deepEqual(crossings.filter(([, header]) => !header.startsWith('include/')),
    views.map((view) => ['src/app/views.cpp', `src/views/${view}/view.h`]));
});

test('at most four files outside its folder name a view', () => {
  for (const view of views) {
    // Four are everyday words too, so for them only their uses as a view's name count.
    const asName = new RegExp(`${view}[ _]view|views/${view}|preset=${view}|\\b${view}\\.(parser|visualizer|html)`);
    const name = ['log', 'memory', 'precision', 'schedule'].includes(view) ? asName : new RegExp(`(?<![a-z_])${view}(?![a-z])`, 'i');
    // The log and the timeline link to each other, and the timeline's idle time links to the flame graph.
    const links = (file) => /\/(logged_steps\.h|flame_link\.ts)$/.test(file) || { timeline: 'views/log', flame: 'views/timeline' }[view] === moduleOf(file);
    const naming = sources.filter((file) => moduleOf(file) !== `views/${view}` && !links(file) && name.test(read(file)));
    assert.ok(naming.includes('src/app/views.cpp') && naming.length <= 4, `${view}: ${naming.join(' ')}`);
  }
});

test('no code outside its folder tests the name of a trace format', () => {
  const formats = foldersIn('src/trace').map((folder) => [folder, /\.name = "(\w+)"/.exec(read(`src/trace/${folder}/format.cpp`))[1]]);
  assert.ok(formats.length >= 3);
  for (const [folder, name] of formats) {
    assert.deepEqual(sources.filter((file) => !file.startsWith(`src/trace/${folder}/`) && new RegExp(`[!=]= *"${name}"|[{(]"${name}"[,)]`).test(read(file))), []);
  }
});

test('the unit tests mirror the sources', () => {
  const folders = new Set(sourcesBelow('tests/unit').map((file) => path.dirname(file).replace('tests/unit', 'src')));
  assert.deepEqual([...folders].filter((folder) => !fs.existsSync(path.join(root, folder))), []);
});

test('a page imports only from @report/ and from its own view', () => {
  const imports = sources.filter((file) => file.endsWith('.ts')).flatMap((file) =>
    [...read(file).matchAll(/(?:from|import) "(\.[^"]+)"/g)].map((match) => [file, path.join(path.dirname(file), match[1])]));
  assert.ok(imports.length > 0);
  assert.deepEqual(imports.filter(([file, imported]) => moduleOf(file) !== moduleOf(imported)), []);
});
