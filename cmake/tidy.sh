#!/usr/bin/env bash
# usage: cmake/tidy.sh BUILD [TEXT]
# Runs clang-tidy on each translation unit of a configured build, or on those with a source path that contains TEXT.
# A unit is skipped if the same inputs have passed before, in any clone on this machine.
set -euo pipefail
build=$(cd "${1:?usage: cmake/tidy.sh BUILD [TEXT]}" && pwd)
cd "$(dirname "${BASH_SOURCE[0]}")/.."

passes=${XDG_CACHE_HOME:-${HOME:-$build}/.cache}/cordon-dev/tidy
database=$(mktemp -d)
trap 'rm -rf "$database"' EXIT
# clang cannot read GCC's precompiled headers.
sed -E 's/ -include [^ ]*cmake_pch\.hxx//' "$build/compile_commands.json" >"$database/compile_commands.json"

# Prints the unity batches, and the source files that are in none. Generated files are left out.
list_units() {
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$database/compile_commands.json" | sort -u | while read -r unit; do
    if [[ $unit == "$build"/* && $unit != */Unity/* ]]; then continue; fi
    if [[ $unit == *"$1"* ]] || { [[ $unit == */Unity/* ]] && grep -qF -- "$1" "$unit"; }; then echo "$unit"; fi
  done
}

# Prints everything that the result for the translation unit $1 depends on, without this clone's path.
describe_inputs() {
  local command files name
  command=$(grep -F -- "-c $1\"" "$database/compile_commands.json")
  command=${command//"$build"/}
  echo "${command//"$PWD"/}"
  stat -Lc '%s %Y' "$(command -v clang-tidy-22)" "$(command -v c++)"
  # With -nostdinc only the project's own files are found, which is fast.
  files=$(c++ -std=c++23 -MM -MG -nostdinc -I . -I src -I tests -I include "$1")
  for name in .clang-tidy cmake/tidy.sh $files; do
    if [[ -f $name ]]; then sha256sum <"$name"; fi
  done
}

check_unit() {
  set -euo pipefail
  local key flag options=(--quiet -p "$database")
  key=$(describe_inputs "$1" | sha256sum)
  key=${key%% *}
  if [[ -e $passes/$key ]]; then return; fi
  # Otherwise clang would use the C++ library of the system's older GCC.
  options+=("--extra-arg=--gcc-install-dir=$(dirname "$(c++ -print-libgcc-file-name)")")
  for flag in -fno-caret-diagnostics -Wno-unknown-warning-option -Wreserved-identifier -Wzero-as-null-pointer-constant; do
    options+=("--extra-arg=$flag")
  done
  echo "clang-tidy ${1#"$PWD"/}" >&2
  clang-tidy-22 "${options[@]}" "$1"
  { mkdir -p "$passes" && : >"$passes/$key"; } 2>/dev/null || true
}

export build passes database
export -f describe_inputs check_unit
# shellcheck disable=SC2016 # The inner shell expands it.
list_units "${2:-}" | xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'check_unit "$1"' check_unit
