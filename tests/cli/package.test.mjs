// Packs and installs the build, and uses each result outside the checkout.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import zlib from "node:zlib";

import { build, folderWith, root, torchTrace } from "./harness.mjs";

const NOBODY = 65534;
const KERNEL_MS = [12, 34];
const REPORT = ["input.path=in", "output.path=out", "timeline.visualizer.type=html,png", "pipeline.jobs=2"];
const MAN_PAGE = "share/man/man1/rlinsight.1";
const COMPLETION = "share/bash-completion/completions/rlinsight";
const NOTICES = "share/doc/rlinsight/THIRD-PARTY-NOTICES";

const read = (...parts) => fs.readFileSync(path.join(...parts), "utf8");
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const documentedKeys = captures(
  read(root, "docs/configuration.md").split("\n## Keys")[1].split("\n## ")[0],
  /^\| `([\w.]+)` \|/gm,
);

function once(make) {
  let made;
  return () => (made ??= make());
}

function run(command, args, options = {}) {
  const result = spawnSync(command, args, {
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C" },
    ...options,
  });
  assert.equal(result.status, 0, `${command}: ${result.error?.message ?? result.stdout + result.stderr}`);
  return result;
}

/** A folder that any user may write to, with two gzipped traces in `in`. */
function workFolder() {
  const folder = folderWith(
    Object.fromEntries(
      KERNEL_MS.map((ms, rank) => [`in/rank${rank}.json.gz`, zlib.gzipSync(torchTrace(rank, ms))]),
    ),
  );
  fs.chmodSync(path.dirname(folder), 0o755);
  fs.chmodSync(folder, 0o777);
  return folder;
}

function assertReported(folder) {
  const { spans } = JSON.parse(read(folder, "out/summary.json")).timeline;
  assert.deepEqual(
    spans.sort((a, b) => a.rank - b.rank).map((span) => span.busy_ms),
    KERNEL_MS,
  );
  assert.equal(read(folder, "out/rl_timeline.png").slice(1, 4), "PNG");
}

/** Runs a report without root, and with nothing in the environment but `env`. */
function assertWorks(program, env = {}) {
  const cwd = workFolder();
  const result = run(program, REPORT, {
    cwd,
    env,
    ...(process.getuid() === 0 && { uid: NOBODY, gid: NOBODY }),
  });
  assertReported(cwd);
  return result;
}

function assertHasManual(prefix, manPage = MAN_PAGE) {
  for (const name of [
    manPage,
    COMPLETION,
    "share/doc/rlinsight/LICENSE",
    "share/doc/rlinsight/docs/install.md",
  ]) {
    assert.ok(fs.statSync(path.join(prefix, name)).size > 0, name);
  }
  const notices = read(prefix, NOTICES);
  for (const work of [
    "fmt",
    "spdlog",
    "yaml-cpp",
    "nlohmann",
    "eigen",
    "protozero",
    "boost",
    "icu",
    "dejavu",
    "droid",
  ]) {
    assert.match(notices, new RegExp(`^=+ \\S*${work}`, "im"));
  }
  for (const author of ["Nathaniel J. Smith", "Anton Mikhailov", "Cynthia Brewer"])
    assert.ok(notices.includes(author), author);
  assert.doesNotMatch(notices, /Licence texts that are missing/);
}

const neededBy = (file) => captures(run("readelf", ["--dynamic", file]).stdout, /\(NEEDED\).*\[(.*)\]/g);

/** Each library must be a file of an installed Debian package that has, or provides, one of these names. */
function assertProvidedBy(names, libraries) {
  const rows = run("dpkg-query", [
    "--show",
    "--showformat=${binary:Package} ${Package} ${Provides}\n",
  ]).stdout.split("\n");
  const owners = rows
    .map((row) => row.split(/[ ,]/))
    .filter((words) => words.some((word) => names.includes(word)));
  const files = run("dpkg-query", ["--listfiles", ...owners.map(([owner]) => owner)]).stdout;
  assert.ok(libraries.includes("libc.so.6"));
  assert.deepEqual(
    libraries.filter((library) => !files.includes(`/${library}\n`)),
    [],
  );
}

const packages = once(() => {
  const folder = folderWith();
  run("cpack", ["-B", folder], { cwd: build });
  return (ending) =>
    path.join(
      folder,
      fs.readdirSync(folder).find((name) => name.endsWith(ending)),
    );
});

function unpackInto(folder) {
  run("tar", ["-xf", packages()(".tar.gz"), "-C", folder]);
  return path.join(folder, path.basename(packages()(".tar.gz"), ".tar.gz"));
}

const portable = once(() => {
  const folder = workFolder();
  const moved = path.join(folder, "it's moved: 工具; a b");
  fs.renameSync(unpackInto(folder), moved);
  return moved;
});

describe("the .tar.gz", () => {
  test("runs after a move to an awkward path", () => assertWorks(path.join(portable(), "bin/rlinsight")));

  test("runs through a chain of links that PATH leads to", () => {
    const folder = workFolder();
    fs.symlinkSync(path.relative(folder, path.join(portable(), "bin/rlinsight")), path.join(folder, "first"));
    fs.symlinkSync("first", path.join(folder, "second"));
    assertWorks("second", { PATH: folder });
  });

  test("loads ISA-L, and nothing of the system's, whatever the environment says", () => {
    const foreign = workFolder();
    for (const name of ["libc.so.6", "libstdc++.so.6"])
      fs.writeFileSync(path.join(foreign, name), "another build");
    const program = path.join(portable(), "bin/rlinsight");
    assert.deepEqual(neededBy(program), []);
    const { stderr } = assertWorks(program, {
      LD_DEBUG: "libs",
      LD_LIBRARY_PATH: foreign,
      LD_PRELOAD: "libanl.so.1",
    });
    const loaded = captures(stderr, /calling init: (.*)/g);
    assert.deepEqual(
      loaded.filter((file) => !file.startsWith(portable())),
      [],
    );
    assert.ok(
      loaded.some((file) => file.includes("/libisal.so")),
      loaded.join("\n"),
    );
  });

  const isolated = ["--map-root-user", "--net"];
  const skip =
    spawnSync("unshare", [...isolated, "true"]).status !== 0 && "this system allows no user namespaces";
  test("runs offline on a system with no glibc and no other file", { skip }, () => {
    const system = workFolder();
    const program = path.join("/", path.basename(unpackInto(system)), "bin/rlinsight");
    run("unshare", [...isolated, `--root=${system}`, program, ...REPORT]);
    assertReported(system);
  });

  test("asks for the kernel that the manual states", () => {
    const notes = run("readelf", ["--notes", "bin/rlinsight", "lib/rlinsight/libc.so.6"], {
      cwd: portable(),
    }).stdout;
    const [, stated] = read(root, "docs/install.md").match(
      new RegExp(`(\\d+\\.\\d+) on ${run("uname", ["-m"]).stdout.trim()}`),
    );
    assert.deepEqual(captures(notes, /OS: Linux, ABI: (\d+\.\d+)/g), [stated, stated]);
  });

  test("passes on the program's exit code and message", () => {
    const result = spawnSync(path.join(portable(), "bin/rlinsight"), ["no such=key"], { encoding: "utf8" });
    assert.equal(result.status, 2);
    assert.match(result.stderr, /no such/);
  });

  test("says what to do when the program was copied out alone", () => {
    const copy = path.join(folderWith(), "rlinsight");
    fs.copyFileSync(path.join(portable(), "bin/rlinsight"), copy);
    const result = spawnSync(copy, ["--version"], { encoding: "utf8" });
    assert.equal(result.status, 1);
    assert.match(result.stderr, /bin and lib folders together/);
  });

  test("has the manual, the licence of every library, and no MPI", () => {
    assertHasManual(portable());
    assert.doesNotMatch(run("tar", ["-tf", packages()(".tar.gz")]).stdout, /libmpi|\/rlinsight-mpi$/m);
    const credited = captures(read(portable(), NOTICES), /^=+ (.*): apt-get source/gm).flatMap((names) =>
      names.split(", "),
    );
    const libraries = fs
      .readdirSync(path.join(portable(), "lib/rlinsight"))
      .filter((name) => name.includes(".so"));
    assertProvidedBy(
      credited.filter((name) => !/^fonts-|-dev$/.test(name)),
      libraries,
    );
  });
});

test("the .deb depends on the libraries that its program names, and on no MPI", () => {
  const deb = packages()(".deb");
  const folder = workFolder();
  run("dpkg-deb", ["--extract", deb, folder]);
  const program = path.join(folder, "usr/bin/rlinsight");
  assertWorks(program);
  assertHasManual(path.join(folder, "usr"), `${MAN_PAGE}.gz`);
  assert.deepEqual(fs.readdirSync(path.dirname(program)), ["rlinsight"]);

  const depends = run("dpkg-deb", ["--field", deb, "Depends"]).stdout;
  const names = depends.split(",").map((entry) => entry.trim().split(" ")[0]);
  assert.ok(names.includes("libisal2"), depends);
  assert.doesNotMatch(depends, /mpi/);
  assertProvidedBy(names, neededBy(program));
});

const installed = once(() => {
  const prefix = path.join(workFolder(), "my tools");
  run("cmake", ["--install", build, "--prefix", prefix]);
  return prefix;
});

test("cmake --install gives every program that was built, and the manual", () => {
  assertWorks(path.join(installed(), "bin/rlinsight"));
  assertHasManual(installed());
  const built = ["rlinsight", "rlinsight-mpi"].filter((name) => fs.existsSync(path.join(build, name)));
  assert.deepEqual(fs.readdirSync(path.join(installed(), "bin")).sort(), built);
});

test("the man page renders without a warning, and has every key", () => {
  const { stdout, stderr } = run("groff", [
    "-man",
    "-ww",
    "-Tascii",
    "-P-cbou",
    path.join(installed(), MAN_PAGE),
  ]);
  assert.equal(stderr, "");
  assert.deepEqual(captures(stdout, /^([A-Z][A-Z ]+)$/gm), [
    "NAME",
    "SYNOPSIS",
    "DESCRIPTION",
    "OPTIONS",
    "EXAMPLES",
    "KEYS",
    "VIEWS AND OTHER TOPICS",
    "EXIT STATUS",
    "SEE ALSO",
  ]);
  assert.ok(documentedKeys.length > 20);
  for (const key of documentedKeys) assert.ok(stdout.includes(`\n       ${key}=`), key);
});

test("bash completes flags, keys, choices and paths", () => {
  const cwd = folderWith({ "my run/a.json": "", "other.yaml": "", "lr=0.1/b.json": "" });
  const script =
    'source "$1"; COMP_LINE="rlinsight $2" COMP_POINT=${#COMP_LINE}; _rlinsight; printf "%s\\n" "${COMPREPLY[@]}"';
  const offers = (typed) =>
    run("bash", ["-c", script, "bash", path.join(installed(), COMPLETION), typed], { cwd })
      .stdout.split("\n")
      .filter(Boolean);

  assert.deepEqual(offers("-"), ["--output", "--help", "--cfg", "--version"]);
  assert.deepEqual(
    offers("").slice(4, -3),
    documentedKeys.map((key) => `${key}=`),
  );
  assert.deepEqual(offers("o"), ["output.path=", "other.yaml"]);
  assert.deepEqual(offers("a -o  o"), ["other.yaml"]);
  assert.deepEqual(offers("--output=o"), ["other.yaml"]);
  assert.deepEqual(offers("lr=0.1/"), ["0.1/b.json"]);
  assert.deepEqual(offers("--help t"), ["timeline"]);
  assert.deepEqual(offers("preset=flame +input.ra"), ["+input.rank_list="]);
  assert.deepEqual(offers("timeline.parser.type="), ["auto", "mstx", "nvtx", "torch"]);
  assert.deepEqual(offers("timeline.visualizer.type=html,p"), ["html,png", "html,perfetto"]);
  assert.deepEqual(offers("input.allow_partial=t"), ["true"]);
  assert.deepEqual(offers("config_path=o"), ["other.yaml"]);
  assert.deepEqual(offers("input.path=my\\ run/"), ["my run/a.json"]);
  assert.deepEqual(offers("pipeline.jobs="), []);
});
