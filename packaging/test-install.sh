#!/bin/sh
# usage: test-install.sh PREFIX CHECK...
# Tests an installed cordon as an unprivileged user. check.sh runs this script in a temporary root filesystem.
# shellcheck disable=SC2016 # The sandboxed shell expands these.
set -eu
prefix=$1
shift
[ "$(id -u)" != 0 ]
export HOME=/home/tester PATH="$prefix/bin:$PATH"
cd "$(mktemp -d "$HOME/project.XXXXXX")"

# usage: expect_denial TEXT COMMAND...; the command must fail, with the text in cordon's report.
expect_denial() {
  text=$1
  shift
  if "$@" >output 2>&1; then echo "not denied: $*" >&2 && exit 1; fi
  grep -q "^cordon: denied $text" output || { cat output >&2 && exit 1; }
}

check_rules() {
  rm -f "$HOME/outside"
  echo dummy >"$HOME/.netrc"
  cordon run -- touch inside
  [ -e inside ]
  expect_denial write cordon run -- touch "$HOME/outside"
  expect_denial write cordon run -- touch .mcp.json
  expect_denial read cordon run -- cat "$HOME/.netrc"
  cordon run --allow-write "$HOME/outside" -- touch "$HOME/outside"
  [ "$(cordon run --allow-read "$HOME/.netrc" -- cat "$HOME/.netrc")" = dummy ]
  cordon run --session work -- sh -c 'echo kept >"$TMPDIR/file"'
  [ "$(cordon run --session work -- sh -c 'cat "$TMPDIR/file"')" = kept ]
  cordon session stop work
}

check_network() {
  echo served >page
  busybox httpd -p 127.0.0.1:8080
  set -- busybox wget -qO- http://server.test:8080/page
  expect_denial connect cordon run -- "$@"
  [ "$(cordon run --allow-domain server.test --allow-domain 127.0.0.1:8080 -- "$@")" = served ]
}

check_panel() {
  TERM=xterm cordon panel
}

# A checkout of another version of a protected file needs the provenance service.
check_git() (
  git init -qb main repository
  cd repository
  for version in main other; do
    git switch -qC $version
    echo $version >.mcp.json
    git add .
    git -c user.name=tester -c user.email=tester@server.test commit -qm $version
  done
  cordon run -- git switch -q main
  [ "$(cat .mcp.json)" = main ]
)

check_build() {
  printf '#include <stdio.h>\nint main(void) { puts("built"); }\n' >hello.c
  cordon run -- make -s hello
  [ "$(cordon run -- ./hello)" = built ]
  cordon doctor >output || { cat output >&2 && exit 1; }
}

check_library() {
  PKG_CONFIG_PATH="$prefix/lib/pkgconfig" pkg-config --cflags --libs cordon >flags
  cordon run -- cc -o confine "$prefix/share/doc/cordon/examples/confine.c" @flags
  LD_LIBRARY_PATH="$prefix/lib" ./confine touch through-library
  [ -e through-library ]
}

for check in "$@"; do
  "check_$check"
  echo "   ok $check"
done
