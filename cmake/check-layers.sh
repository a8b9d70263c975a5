#!/usr/bin/env bash
# usage: cmake/check-layers.sh SOURCE_DIRECTORY | --self-test
# Prints each #include of a layer that SOURCE_DIRECTORY/layers.txt lists later than the including file's, and each file
# or included path that is in no layer. Fails if there is any.
set -euo pipefail

check_layers() (
  cd "$1"
  # shellcheck disable=SC2016 # The program is awk's.
  find . \( -name '*.cpp' -o -name '*.h' \) -printf '%P\0' | sort -z | xargs -0 awk '
    function find_layer(path) {
      while (sub(/\/[^\/]*$/, "", path)) if (path in rank) return path
      return ""
    }
    function report(problem) { print FILENAME ":" FNR ": " problem; has_failed = 1 }
    FILENAME == "layers.txt" { if (/^[^#]/) rank[$1] = FNR; next }
    FNR == 1 && (layer = find_layer(FILENAME)) == "" { report("the file is in no layer") }
    layer != "" && /^[ \t]*#[ \t]*include[ \t]*["<]/ {
      split($0, parts, /["<>]/)
      header = parts[2]
      # A header in angle brackets is a library header, unless the source directory has it.
      if ($0 !~ /include[ \t]*"/ && (getline unused < header) < 0) next
      close(header)
      included = header ~ /\.\./ ? "" : find_layer(header)
      if (included == "" && header !~ /^cordon\/cordon\.h$/) report(header " is in no layer")
      else if (included != "" && rank[included] > rank[layer]) report(layer " may not include " header)
    }
    END { exit has_failed }' layers.txt
)

# usage: expect_status STATUS FILE LINE. Checks a tree of three layers, to which FILE is added with that one line.
expect_status() {
  local tree status=0
  tree=$(mktemp -d)
  mkdir -p "$tree"/{low/nested,high,unlisted}
  printf '%s\n' low high low/nested >"$tree/layers.txt"
  touch "$tree"/{low,low/nested,high}/a.h
  echo "$3" >"$tree/$2"
  check_layers "$tree" >/dev/null || status=1
  rm -r "$tree"
  if ((status != $1)); then
    echo "check-layers: expected status $1 for $3 in $2, got $status" >&2
    exit 1
  fi
}

if [[ ${1:?usage: cmake/check-layers.sh SOURCE_DIRECTORY | --self-test} == --self-test ]]; then
  expect_status 0 high/b.cpp '#include "low/a.h"'
  expect_status 0 low/b.cpp '#include <high/library.h>'
  expect_status 1 low/b.cpp '#include "high/a.h"'
  expect_status 1 low/b.cpp '#include <high/a.h>'
  expect_status 1 high/b.h '#include "low/nested/a.h"'
  expect_status 1 low/b.cpp '#include "low/../high/a.h"'
  expect_status 1 unlisted/b.cpp '#include "low/a.h"'
else
  check_layers "$1"
fi
