#!/usr/bin/env bash
# Creates the directory that tests and benchmarks see at /opt: a relocated installation, the probes and the sources.
set -euo pipefail
source=$1 build=$2 stage=$3

mkdir -p "$stage"
rm -rf "$stage"/{cordon,fixtures,source}
mkdir -p "$stage/source" "$stage/probe"
cmake --install "$build" --prefix "$build/tests/before-move" >/dev/null
mv "$build/tests/before-move" "$stage/cordon"
cp -Rp "$source"/{CMakeLists.txt,CMakePresets.json,cmake,packaging,schema,src,include,examples} "$stage/source"
# Next to the npm packages that these scripts import.
install -Dm644 -t "$stage/agents" "$source"/tests/agents/*.mjs
install -m755 -t "$stage/probe" "$source/tests/smoke_test.sh"
cp -R "$source/tests/fixtures" "$stage"
# The tests' own PATH has the system directories, which may have older versions of these programs.
mkdir -p "$stage"/{toolchain,machine}
for program in cc c++ gcc g++ cmake ctest node npm npx; do
  if path=$(command -v $program); then ln -sf "$path" "$stage/toolchain/$program"; fi
done
# The machine's real /opt is mounted at /opt/machine.
realpath "$stage"/toolchain/* "$(c++ -print-libgcc-file-name)" | sed -n 's|^/opt/\([^/]*\).*|\1|p' |
  while read -r name; do ln -sfT "machine/$name" "$stage/$name"; done
chmod a+rx "$stage" "$stage/machine"
chmod -R a+rX "$stage"/{cordon,fixtures,probe,source,toolchain}
