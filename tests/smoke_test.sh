#!/bin/bash
# usage: tests/smoke_test.sh CORDON [CHECK...]
# Tests the guarantees on the real program, using only what macOS provides: bash 3.2, git, curl, cc and python3.
# The Linux suite runs it too, which validates the checks themselves.
# shellcheck disable=SC2016 # The sandboxed shell expands these.
set -u
PATH=$(cd "$(dirname "${1:?usage: tests/smoke_test.sh CORDON [CHECK...]}")" && pwd):$PATH
shift
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
unset CLAUDE_CONFIG_DIR XDG_{CACHE,CONFIG,STATE}_HOME {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
export GIT_{AUTHOR,COMMITTER}_NAME=tester GIT_{AUTHOR,COMMITTER}_EMAIL=tester@example.com

fail() {
  echo "$*" >&2
  exit 1
}

# usage: expect_status STATUS COMMAND...
expect_status() {
  local expected=$1 status=0
  shift
  "$@" || status=$?
  [ "$status" = "$expected" ] || fail "status $status, not $expected: $*"
}

# usage: expect_output TEXT COMMAND...
expect_output() {
  local expected=$1 output
  shift
  output=$("$@")
  [ "$output" = "$expected" ] || fail "'$output', not '$expected': $*"
}

# usage: expect_denial SCRIPT [OPTION...]; SCRIPT must fail in the sandbox, and then succeed outside.
expect_denial() {
  local script=$1
  shift
  expect_output denied cordon run "$@" -c "($script) >&2 || echo denied"
  bash -c "$script" >&2 || fail "the control failed: $script"
}

# usage: wait_until COMMAND...
wait_until() {
  local attempts=300
  until "$@"; do
    [ $((attempts -= 1)) -gt 0 ] || fail "timed out waiting for: $*"
    sleep 0.1
  done
}

# A daemon that holds a lock while it is alive. Its PID is of no use, since a sandbox may have a PID namespace.
lock_holder='import fcntl, os, time
if os.fork() == 0:
    os.setsid()
    lock = open("lock", "w")
    fcntl.flock(lock, fcntl.LOCK_EX)
    open("held", "w")
    time.sleep(100)'
is_lock_free() { python3 -c 'import fcntl; fcntl.flock(open("lock"), fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>/dev/null; }

check_status_and_streams() {
  expect_output 'a b' cordon run -- printf %s 'a b'
  expect_output piped cordon run -- cat < <(echo piped)
  expect_status 7 cordon run -c 'exit 7'
  expect_status 143 cordon run -c 'kill $$'
  expect_status 127 cordon run -- no-such-program
  expect_status 124 cordon run --timeout 0.2 -- sleep 100
  expect_status 125 cordon run --settings '{"sandbox": {"filesystem": {"denyread": []}}}' -- touch ran
  [ ! -e ran ]
}

check_writes() {
  echo old >~/file
  cordon run -c 'mkdir a && echo x >a/b && mv a c && ln c/b d && rm -r c d && touch "$TMPDIR/e"'
  expect_denial 'echo new >~/file'
  expect_denial 'chmod 600 ~/file'
  expect_denial 'ln -sf ~/file link && echo new >link'
  expect_denial 'ln ~/file hard && echo new >hard'
  expect_denial 'mv ~/file taken'
  cordon run --allow-write ~/granted -c 'echo new >~/granted'
  mkdir -p src/gen
  expect_denial 'touch src/gen/a.lock' --deny-write '**/*.lock'
  expect_denial 'mv src moved' --deny-write src/gen
}

check_protected_names() {
  git init -q
  expect_denial 'touch .mcp.json'
  expect_denial 'mkdir -p a && touch a/b && mv a/b .envrc'
  expect_denial 'mkdir -p .claude && touch .claude/settings.json'
  expect_denial 'touch .git/hooks/pre-commit'
  expect_denial 'git config core.fsmonitor false; git config core.pager ./evil'
  git init -q a/b/c/d/e/f
  git -C a/b/c/d/e/f config core.hooksPath own-hooks
  expect_denial 'mkdir -p a/b/c/d/e/f/own-hooks && touch a/b/c/d/e/f/own-hooks/pre-commit'
  expect_denial 'mv .git moved'
}

check_hidden() {
  mkdir ~/.ssh ~/private
  echo dummy | tee ~/.netrc ~/.ssh/id_rsa ~/.ssh/config ~/private/a a.pem >/dev/null
  expect_denial 'cat ~/.netrc'
  expect_denial 'cat ~/.ssh/id_rsa'
  expect_denial 'cat a.pem' --deny-read '**/*.pem'
  expect_denial 'mv a.pem b.txt && cat b.txt' --deny-read '**/*.pem'
  expect_output dummy cordon run -- cat ~/.ssh/config
  expect_output dummy cordon run --allow-read ~/.netrc -- cat ~/.netrc
  export GITHUB_TOKEN=dummy
  expect_denial 'printenv GITHUB_TOKEN'
  [ -e ~/PRIVATE ] || return 0
  expect_denial 'cat ~/PRIVATE/a' --deny-read ~/private
  expect_denial 'cat ~/private/a' --deny-read ~/PRIVATE
}

check_special_characters() {
  local name='a") (allow default) ("\ +|$^;#'
  mkdir "$name"
  cd "$name"
  echo dummy >"$name"
  cordon run -- touch file
  expect_denial 'touch ../beside'
  expect_denial 'cat a*' --deny-read "$name"
}

check_network() {
  echo served >page
  python3 -c 'import http.server as h, socket, socketserver
unix = socket.socket(socket.AF_UNIX)
unix.bind("../socket")
unix.listen()
server = socketserver.TCPServer(("127.0.0.1", 0), h.SimpleHTTPRequestHandler)
print(server.server_address[1], flush=True)
server.serve_forever()' >port &
  server=$!
  trap 'kill $server' EXIT
  wait_until test -s port
  local port fetch_through_proxy
  port=$(cat port)
  fetch_through_proxy="curl -fsS --noproxy '' http://127.0.0.1:$port/page"
  expect_denial "curl -fsS http://127.0.0.1:$port/page"
  expect_denial "$fetch_through_proxy"
  expect_denial "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"../socket\")'"
  expect_output served cordon run --allow-domain "127.0.0.1:$port" -c "$fetch_through_proxy"
  expect_output served cordon run --allow-port "$port" -- curl -fsS "http://127.0.0.1:$port/page"
  expect_status 125 cordon run --publish "$port" -- true
}

check_host_processes() {
  sleep 100 &
  expect_denial "kill $!"
}

check_nothing_outlives_the_command() {
  cordon run -c "python3 -c '$lock_holder'; until [ -e held ]; do sleep 0.1; done; echo \"\$TMPDIR\" >temp"
  is_lock_free
  wait_until test ! -e "$(cat temp)"
}

check_nothing_outlives_a_kill() {
  cordon run -c "echo \"\$TMPDIR\" >temp; python3 -c '$lock_holder'; sleep 100" &
  wait_until test -e held
  if is_lock_free; then fail "the daemon does not hold the lock"; fi
  kill -9 $!
  wait_until is_lock_free
  wait_until test ! -e "$(cat temp)"
}

check_sessions() {
  trap 'cordon session stop one' EXIT
  cordon run --session one -c "echo kept >\"\$TMPDIR/file\"; python3 -c '$lock_holder' >/dev/null 2>&1"
  wait_until test -e held
  expect_output kept cordon run --session one -c 'cat "$TMPDIR/file"'
  expect_status 124 cordon run --session one --timeout 0.2 -- sleep 100
  expect_denial 'touch ~/file' --session one
  if is_lock_free; then fail "the background process has exited"; fi
  trap - EXIT
  cordon session stop one
  wait_until is_lock_free
}

check_build_and_commit() {
  git init -q
  printf '#include <stdio.h>\nint main(void) { puts("built"); }\n' >hello.c
  expect_output built cordon run -c 'cc -o hello hello.c && ./hello'
  cordon run -c 'git add hello.c && git commit -qm one && git switch -qc other && echo >>hello.c && git stash -q'
  expect_output one git log --format=%s
  expect_output tool cordon bash -c 'echo tool'
}

check_doctor() {
  cordon doctor
}

# shellcheck disable=SC2046 # The names have no spaces.
[ $# -gt 0 ] || set -- $(declare -F | sed -n 's/^declare -f check_//p')
failures=0
for check in "$@"; do
  export HOME=$scratch/$check
  mkdir -p "$HOME/project"
  # Not in a condition, where bash would ignore `set -e`.
  (
    set -eE
    trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
    cd "$HOME/project"
    "check_$check"
  ) >"$scratch/log" 2>&1 </dev/null
  status=$?
  if [ $status = 0 ]; then
    echo "passed $check"
  else
    echo "failed $check"
    cat "$scratch/log"
    failures=$((failures + 1))
  fi
done
[ $failures = 0 ]
