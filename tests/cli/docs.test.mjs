// The manual's links and command lines.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { build, root } from "./harness.mjs";

const read = (file) => fs.readFileSync(path.join(root, file), "utf8");
const pages = [
  "README.md",
  ...fs
    .readdirSync(path.join(root, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const CODE_BLOCK = /^```(\w*)\n(.*?)^```/gms;
const prose = (page) => read(page).replace(CODE_BLOCK, "");

const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

/** Links inside the project, each as a file from the root and an anchor. */
function linksOf(page) {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    page,
    file: file ? path.join(path.dirname(page), file) : page,
    anchor,
  }));
}

test("every link leads to a file and a heading that exist", () => {
  const links = pages.flatMap(linksOf);
  assert.ok(links.length > pages.length);
  const isSound = ({ file, anchor }) =>
    fs.existsSync(path.join(root, file)) && (!anchor || anchors(file).includes(anchor));
  assert.deepEqual(
    links.filter((link) => !isSound(link)),
    [],
  );
});

test("the README lists every page", () => {
  const listed = linksOf("README.md").map(({ file }) => file);
  assert.deepEqual(
    pages.slice(1).filter((page) => !listed.includes(page)),
    [],
  );
});

test("the keys and values of every command line are valid", () => {
  const lines = pages
    .flatMap((page) => [...read(page).matchAll(CODE_BLOCK)])
    .filter(([, language]) => language === "sh" || language === "bash")
    .flatMap(([, , code]) => code.replaceAll("\\\n", "").split("\n"));
  // Those that need no file of their own, and nothing of the shell but its quotes.
  const calls = lines
    .map((line) => /^(?:build\/)?rlinsight ([^#]*(?:#\S[^#]*)*)/.exec(line)?.[1])
    .filter((call) => call && !/config_path|\$|[|;&]| [<>]/.test(call));
  assert.ok(calls.length > 10);
  for (const call of calls) {
    const run = spawnSync("bash", ["-fc", `"$0" --cfg ${call}`, path.join(build, "rlinsight")], {
      encoding: "utf8",
    });
    assert.equal(run.status, 0, `${call}: ${run.stderr}`);
  }
});
