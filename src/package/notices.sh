#!/usr/bin/env bash
# Prints the licence texts of the Debian packages that own the given files, and those of the colormaps.
# Usage: [SYSROOT=FOLDER] bash src/package/notices.sh FILE...
set -euo pipefail
sysroot=${SYSROOT:-}

query() { dpkg-query --admindir="$sysroot/var/lib/dpkg" "$@" 2>/dev/null; }

heading() { printf '\n======== %s ========\n\n' "$1"; }

# One query for all files, since each reads the whole database. dpkg may know /usr/lib/NAME as /lib/NAME.
files=("${@#"$sysroot"}")
declare -A owner_of
while IFS= read -r line; do
  file=${line#*: }
  owner_of[${file#/usr}]=${line%%: *}
done < <(query --search "${files[@]}" "${files[@]#/usr}" | grep -v '^diversion ' || true)

packages=()
unknown=()
for file in "${files[@]}"; do
  package=${owner_of[${file#/usr}]:-}
  if [[ -n $package && -f $sysroot/usr/share/doc/${package%:*}/copyright ]]; then
    packages+=("$package")
  else
    unknown+=("$file")
  fi
done

cat <<'END'
rlinsight holds the following works of others, unchanged unless a section says otherwise. Each section on a package
is that package's copyright file, which may also cover files that rlinsight does not use. The command in its heading
fetches the source code. The libraries in lib/rlinsight, where that folder exists, can be replaced by your own builds.
END

# Packages that come from one source share their copyright file.
declare -A packages_of
if ((${#packages[@]} > 0)); then
  # shellcheck disable=SC2016 # dpkg expands these
  while read -r source package; do
    packages_of[$source]+="${packages_of[$source]:+, }$package"
  done < <(query --show --showformat='${source:Package}=${source:Version} ${Package}\n' "${packages[@]}" |
    LC_ALL=C sort --unique)
fi

copyrights=()
for source in $(printf '%s\n' "${!packages_of[@]}" | LC_ALL=C sort); do
  heading "${packages_of[$source]}: apt-get source $source"
  copyrights+=("$sysroot/usr/share/doc/${packages_of[$source]%%,*}/copyright")
  cat "${copyrights[-1]}"
done

heading Colormaps
cat "$(dirname "${BASH_SOURCE[0]}")/../draw/colormaps-licenses.txt"

# Copyright files only refer to the licences that every Debian system has.
for licence in /usr/share/common-licenses/*; do
  grep -qE "common-licenses/${licence##*/}([^-.0-9]|\.?$|\.[^0-9])" /dev/null "${copyrights[@]}" || continue
  heading "$licence"
  cat "$licence"
done

if ((${#unknown[@]} > 0)); then
  heading "Licence texts that are missing"
  printf '%s\n' "${unknown[@]}"
  echo "No Debian copyright file was found for ${unknown[*]}. Add their licences to THIRD-PARTY-NOTICES" \
    "before you pass this build on." >&2
fi
