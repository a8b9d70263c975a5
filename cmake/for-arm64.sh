#!/usr/bin/env bash
# usage: cmake/for-arm64.sh DIRECTORY [CMAKE OPTION...]
# Cross-compiles cordon for arm64 into DIRECTORY/build, against Debian's libraries unpacked in DIRECTORY/root.
# The two programs that the build itself runs run under qemu-aarch64.
set -euo pipefail
source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
directory=${1:?} root=$1/root
shift

if ! cmp -s "$source/packages/build" "$directory/unpacked"; then
  # shellcheck disable=SC2016 # apt expands these.
  read -r release mirror < <(apt-get indextargets --format '$(CODENAME) $(REPO_URI)' 'Label: Debian' | sort -u)
  rm -rf "$root"
  mkdir -p "$directory"
  mmdebstrap --quiet --mode=chrootless --variant=extract --architectures=arm64 \
    --include="$(grep -e '-dev$' "$source/packages/build" | paste -sd,)" "$release" "$root" "$mirror"
  # An absolute symlink would resolve to the build machine's libraries.
  find "$root" -lname '/*' -exec sh -c 'for link; do ln -sfn "$0$(readlink "$link")" "$link"; done' "$root" {} +
  cp "$source/packages/build" "$directory/unpacked"
fi

compiler=$directory/gcc/bin/aarch64-conda-linux-gnu-g++
[[ -x $compiler ]] ||
  micromamba create -qy -p "$directory/gcc" --override-channels -c conda-forge 'gxx_impl_linux-aarch64>=15' </dev/null
# The specs files add an rpath, with which a static PIE crashes.
rm -f "$directory"/gcc/lib/gcc/*/*/specs
# The compiler does not search Debian's multiarch directories.
flags="-isystem $root/usr/include/aarch64-linux-gnu -B$root/usr/lib/aarch64-linux-gnu -B$root/lib/aarch64-linux-gnu -Wl,-rpath-link,$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu"

runtime=$(dirname "$("$compiler" -print-file-name=libstdc++.so.6)")
cmake -S "$source" -B "$directory/build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Linux \
  -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_SYSROOT="$root" \
  -DCMAKE_CXX_FLAGS="$flags" \
  -DCMAKE_LIBRARY_ARCHITECTURE=aarch64-linux-gnu -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
  -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;$root;-E;LD_LIBRARY_PATH=$runtime" "$@" >/dev/null
ninja -C "$directory/build" -j "$(nproc)" -k 0
