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

/** The module of a file below src/ or include/rlinsight/. */
const moduleOf = (file) => file.replace(/^(src|include\/rlinsight)\//, '').split('/')[0];

function includedFiles(file) {
  return [...read(file).matchAll(/^#include ["<](rlinsight\/[^">]+)|^#include "([^"]+)/gm)].map(([, shared, local]) =>
    shared ? `include/${shared}` : path.join(path.dirname(file), local));
}

const uses = documentedUses();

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

test('a file includes only the modules that its own may use', () => {
  const sources = [...sourcesBelow('src'), ...sourcesBelow('include')].filter((file) => /\.(cpp|h)$/.test(file));
  const crossings = sources.flatMap((file) => includedFiles(file).map((header) => [file, header]))
    .filter(([file, header]) => moduleOf(file) !== moduleOf(header));
  assert.ok(crossings.length > 0);
  assert.deepEqual(crossings.filter(([file, header]) => !uses.get(moduleOf(file))?.includes(moduleOf(header))), []);
});

test('only headers below include/ cross modules', () => {
  const sources = sourcesBelow('src').filter((file) => /\.(cpp|h)$/.test(file));
  const isOwn = (file, header) => moduleOf(file) === moduleOf(header) && fs.existsSync(path.join(root, header));
  assert.deepEqual(sources.flatMap((file) => includedFiles(file)
    .filter((header) => !header.startsWith('include/') && !header.includes('/embedded/') && !isOwn(file, header))), []);
});

test('a page imports only from common/ and from its own view', () => {
  const imports = sourcesBelow('src/web').filter((file) => file.endsWith('.ts')).flatMap((file) =>
    [...read(file).matchAll(/(?:from|import) "\.\.\/(\w+)\//g)].map((match) => [file, match[1]]));
  assert.ok(imports.length > 0);
  // A view's second page is named after it, as memory_rank is.
  const isAllowed = ([file, folder]) => folder === 'common' || file.startsWith(`src/web/${folder}_`);
  assert.deepEqual(imports.filter((entry) => !isAllowed(entry)), []);
});
