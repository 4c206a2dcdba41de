#!/usr/bin/env bash
# Installs the Debian packages that are missing. Each level includes the ones before it.
# Usage: bash cmake/install_dependencies.sh [build|test|sanitize|lint]
#        bash cmake/install_dependencies.sh cross        the build level, the aarch64 compiler and qemu-user
#        bash cmake/install_dependencies.sh libraries    only prints what a sysroot must hold
set -euo pipefail

libraries=(
  libcli11-dev libyaml-cpp-dev libfmt-dev libspdlog-dev nlohmann-json3-dev libisal-dev zlib1g-dev
  libsqlite3-dev libpng-dev libeigen3-dev libminizip-dev libprotozero-dev libfreetype-dev fonts-dejavu-core
  fonts-droid-fallback libicu-dev libpugixml-dev libboost1.81-dev libdeflate-dev
  libarchive-dev libzstd-dev liblzma-dev liblz4-dev libbz2-dev nettle-dev
)
# PACKAGE, or PACKAGE:COMMAND when that command on PATH will do, wherever it came from.
build_needs=(
  cmake:cmake ninja-build:ninja g++:g++ pkg-config:pkg-config esbuild:esbuild dpkg-dev:dpkg-shlibdeps file:file
  "${libraries[@]}"
)
test_needs=(
  libopenmpi-dev openmpi-bin libgtest-dev libgmock-dev librapidcheck-dev python3-jsonschema groff-base:groff
  chromium-headless-shell:chromium-headless-shell firefox-esr:firefox-esr nodejs:node npm:npm
  zip:zip zstd:zstd xz-utils:xz sqlite3:sqlite3
)
sanitize_needs=(clang-19:clang++-19 libclang-rt-19-dev llvm-19:llvm-symbolizer-19)
lint_needs=(clang-format-19:clang-format-19 clang-tidy-22:clang-tidy-22 shellcheck:shellcheck flake8:flake8 mypy:mypy)

case ${*:-build} in
  build) needs=("${build_needs[@]}") ;;
  test) needs=("${build_needs[@]}" "${test_needs[@]}") ;;
  sanitize) needs=("${build_needs[@]}" "${test_needs[@]}" "${sanitize_needs[@]}") ;;
  lint) needs=("${build_needs[@]}" "${test_needs[@]}" "${sanitize_needs[@]}" "${lint_needs[@]}") ;;
  cross) needs=("${build_needs[@]}" g++-aarch64-linux-gnu:aarch64-linux-gnu-g++ qemu-user:qemu-aarch64) ;;
  libraries) exec printf '%s\n' "${libraries[@]}" libgtest-dev libgmock-dev librapidcheck-dev ;;
  *)
    echo "Unknown level '$*'. Give one of build, test, sanitize, lint, cross or libraries." >&2
    exit 2
    ;;
esac

on_path() { command -v "$1" >/dev/null; }

is_present() {
  if [[ $1 == *:* ]]; then
    on_path "${1#*:}"
  else
    [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$1" 2>/dev/null) =~ (^| )installed ]]
  fi
}

missing=()
for need in "${needs[@]}"; do
  is_present "$need" || missing+=("${need%%:*}")
done
((${#missing[@]} > 0)) || exit 0

if ! on_path apt-get; then
  echo "This system has no apt, so nothing is installed. If CMake misses a package, install your" \
    "system's counterpart of: ${missing[*]}" >&2
  exit 0
fi

if ((EUID == 0)); then
  as_root=(env)
elif on_path sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
  as_root=(sudo env)
else
  echo "Packages are missing, and installing them needs root. Run this as root, then try again:" >&2
  echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
  exit 1
fi

apt_get() {
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" >&2
}

echo "Installing ${missing[*]}" >&2
# One broken third-party source fails the update, although Debian's own lists have arrived.
apt_get update || echo "apt-get update failed; trying with the package lists at hand." >&2
if ! apt_get install --yes --no-install-recommends "${missing[@]}"; then
  echo "apt could not install them. The names are Debian 12's; install them or their counterparts," \
    "then try again." >&2
  exit 1
fi
