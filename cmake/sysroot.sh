#!/usr/bin/env bash
# Unpacks Debian's arm64 libraries into FOLDER, for cmake/aarch64.cmake. apt keeps its state in that folder too, so
# this needs no root and leaves the system's packages alone.
# Usage: bash cmake/sysroot.sh FOLDER
set -euo pipefail
sysroot=$(realpath -m -- "${1:?Give the folder to fill.}")
state=$sysroot/var/lib/apt
database=$sysroot/var/lib/dpkg
mkdir -p "$state/lists/partial" "$state/archives/partial" "$database/info"

apt_get() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$state" \
    -o Dir::State::status=/dev/null -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)" "$@"
}

mapfile -t libraries < <(bash "$(dirname "${BASH_SOURCE[0]}")/install_dependencies.sh" libraries)
apt_get update || echo "apt-get update failed; trying with the package lists that arrived." >&2
rm -f "$state"/archives/*.deb
apt_get install --yes --download-only --no-install-recommends libstdc++6 "${libraries[@]}"

# No package script runs. Each package and its files are recorded, so that the notices can name their owners.
: >"$database/status"
for archive in "$state"/archives/*.deb; do
  dpkg-deb --vextract "$archive" "$sysroot" | sed 's|^\./$|./.|; s|^\.||; s|/$||' \
    >"$database/info/$(dpkg-deb --field "$archive" Package).list"
  dpkg-deb --field "$archive" Package Source Version Architecture Maintainer Description >>"$database/status"
  printf 'Status: install ok installed\n\n' >>"$database/status"
done

# An absolute link would lead to the host's files.
find "$sysroot" -type l -lname '/*' | while read -r link; do
  ln --symbolic --force --no-dereference --relative "$sysroot$(readlink "$link")" "$link"
done
