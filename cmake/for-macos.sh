#!/usr/bin/env bash
# usage: cmake/for-macos.sh DIRECTORY
# Compiles and links every program and the unit tests for macOS, on Debian, against the SDK's headers and symbols in zig.
# The other libraries are stubs made from Debian's headers and symbols, so the result is a build check, not a release.
set -euo pipefail
source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
directory=${1:?} prefix=$1/prefix zig=${ZIG:-$1/zig/bin/zig}

if [[ ! -x $zig ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "dev: install micromamba, or set ZIG to the path of zig 0.15" >&2
    exit 1
  fi
  micromamba create -qy -p "$directory/zig" --override-channels -c conda-forge zig=0.15 </dev/null
fi

mkdir -p "$prefix"/{bin,include,lib}
write_tool_wrapper() {
  printf '#!/bin/sh\nexec %q %s "$@"\n' "$zig" "$2" >"$prefix/bin/$1"
  chmod +x "$prefix/bin/$1"
}
write_tool_wrapper c++ 'c++ -target aarch64-macos.13.3'
write_tool_wrapper ar ar
write_tool_wrapper ranlib ranlib

for name in gtest gmock boost nlohmann CLI nghttp2 idn2.h curses.h ncurses_dll.h unctrl.h; do
  ln -sfn "/usr/include/$name" "$prefix/include/$name"
done
mkdir -p "$prefix/include/openssl"
ln -sf /usr/include/{,*-linux-gnu/}openssl/* "$prefix/include/openssl"

# usage: print_stub_library NAME LIBRARY...; prints a .tbd file that exports the symbols of each LIBRARY.
print_stub_library() {
  local name=$1 library
  shift
  printf -- "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: '/usr/local/lib/lib%s.dylib'\n" "$name"
  printf 'exports:\n  - targets: [ arm64-macos ]\n    symbols: [ %s ]\n...\n' "$(
    for library in "$@"; do nm -D --defined-only "$(g++ "-print-file-name=$library")"; done |
      awk '$2 != "A" { sub(/@.*/, "", $3); print "_" $3 }' | paste -sd,
  )"
}
[[ -e $prefix/lib/libcurses.tbd ]] || {
  print_stub_library idn2 libidn2.so >"$prefix/lib/libidn2.tbd"
  print_stub_library nghttp2 libnghttp2.so >"$prefix/lib/libnghttp2.tbd"
  print_stub_library ssl libssl.so >"$prefix/lib/libssl.tbd"
  print_stub_library crypto libcrypto.so >"$prefix/lib/libcrypto.tbd"
  print_stub_library curses libncursesw.so.6 libtinfo.so.6 >"$prefix/lib/libcurses.tbd"
}

# Debian's CMake files for these packages would add /usr/include to the include path.
for package in nlohmann_json CLI11 Boost; do
  mkdir -p "$prefix/$package"
  echo "add_library($package::$package INTERFACE IMPORTED)" >"$prefix/$package/${package}Config.cmake"
  echo 'set(PACKAGE_VERSION_COMPATIBLE ON)' >"$prefix/$package/${package}ConfigVersion.cmake"
done

printf 'if(NOT TARGET Boost::headers)\n  add_library(Boost::headers INTERFACE IMPORTED)\nendif()\n' >"$prefix/Boost/BoostConfig.cmake"
mkdir -p "$prefix/GTest"
cat >"$prefix/GTest/GTestConfig.cmake" <<'END'
set(from /usr/src/googletest)
add_library(gmock EXCLUDE_FROM_ALL ${from}/googletest/src/gtest-all.cc ${from}/googlemock/src/gmock-all.cc)
target_include_directories(gmock PRIVATE ${from}/googletest ${from}/googlemock)
target_compile_options(gmock PRIVATE -w)
add_library(gtest_main EXCLUDE_FROM_ALL ${from}/googletest/src/gtest_main.cc)
add_library(GTest::gmock ALIAS gmock)
add_library(GTest::gtest_main ALIAS gtest_main)
END

cmake -S "$source" -B "$directory/build" -G Ninja -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 \
  -DCMAKE_CXX_COMPILER="$prefix/bin/c++" -DCMAKE_AR="$prefix/bin/ar" -DCMAKE_RANLIB="$prefix/bin/ranlib" \
  -DCMAKE_INSTALL_NAME_TOOL=/bin/true -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
  -DCMAKE_CXX_FLAGS='-O0 -g0 -fno-sanitize=undefined -Werror' -DCORDON_DEVELOPMENT=ON -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY >/dev/null
ninja -C "$directory/build" -j "$(nproc)" -k 0 all unit_tests
