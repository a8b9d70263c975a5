#!/usr/bin/env bash
# usage: cmake/toolchain.sh DIRECTORY
# Installs GCC, CMake and Node.js from conda-forge, for an x86-64 machine with older versions. Put DIRECTORY/bin on PATH.
set -euo pipefail
mkdir -p "${1:?usage: cmake/toolchain.sh DIRECTORY}/bin"
directory=$(cd "$1" && pwd)

micromamba create -qy -p "$directory/conda" --override-channels -c conda-forge gxx_impl_linux-64=16 cmake=4.4 nodejs=26 </dev/null
ln -sf -t "$directory/bin" ../conda/bin/{cmake,ctest,node,npm,npx}
# Use the system's headers and libraries instead of conda's.
for name in cc c++ gcc g++; do
  printf '#!/bin/sh\nexec %q --sysroot=/ "$@"\n' "$directory/conda/bin/x86_64-conda-linux-gnu-$name" >"$directory/bin/$name"
  chmod +x "$directory/bin/$name"
done
