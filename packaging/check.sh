#!/usr/bin/env bash
# usage: packaging/check.sh PACKAGES [deb] [tarball] [clone]
# Installs cordon by each documented method, and tests it as an unprivileged user. Needs root and Debian.
set -euo pipefail
umask 022

script_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
packages=${1:?}
shift
(($# > 0)) || set -- deb tarball clone
if ((EUID != 0)); then
  echo "check-packages: debootstrap needs root" >&2
  exit 1
fi

# The first release whose AppArmor mediates user namespaces.
newer_release=trixie
# shellcheck disable=SC2016 # apt expands these.
read -r release mirror < <(apt-get indextargets --format '$(CODENAME) $(REPO_URI)' 'Label: Debian' | sort -u)

work=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"

print_step() { echo "== $*"; }

run_quietly() {
  "$@" >"$work/log" 2>&1 </dev/null || { tail -n 40 "$work/log" >&2 && false; }
}

# usage: run_in_root ROOT COMMAND...
# Runs COMMAND with ROOT as "/", in a new network namespace. A chroot would forbid user namespaces.
run_in_root() {
  # shellcheck disable=SC2016
  unshare --mount --pid --net --fork --kill-child bash -euc '
    root=$1
    shift
    ip link set lo up
    mount --bind "$root" "$root"
    cd "$root"
    mkdir -p proc dev mnt
    mount -t proc proc proc
    mount --rbind /dev dev
    pivot_root . mnt
    exec /bin/busybox sh -ec "/bin/busybox umount -l /mnt; /bin/busybox env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin \"\$@\"" sh "$@"
  ' bash "$@"
}

add_user() {
  mkdir -p "$1"/{etc,home/tester,tmp}
  echo 'tester:x:1000:1000::/home/tester:/bin/sh' >>"$1/etc/passwd"
  echo 'tester:x:1000:' >>"$1/etc/group"
  echo '127.0.0.1 localhost server.test' >"$1/etc/hosts"
  install -m755 "$script_directory/test-install.sh" "$1/test-install.sh"
  chown 1000:1000 "$1/home/tester"
  chmod 1777 "$1/tmp"
}

quit_after_first_frame() {
  for _ in {1..300}; do grep -aq Overrides "$work/screen" || sleep 0.1; done
  printf q
}

# usage: test_as_user ROOT PREFIX CHECK...
test_as_user() {
  local root=$1 prefix=$2 as_user=(busybox start-stop-daemon -S -c tester -n none -a /bin/sh --) on_terminal
  shift 2
  run_in_root "$root" "${as_user[@]}" /test-install.sh "$prefix" "$@"
  printf -v on_terminal '%q ' run_in_root "$root" "${as_user[@]}" /test-install.sh "$prefix" panel
  : >"$work/screen"
  export -f run_in_root
  quit_after_first_frame | SHELL=$BASH timeout 60 script -qef -c "$on_terminal" "$work/screen" >/dev/null
  grep -aq Overrides "$work/screen"
  echo "   ok panel"
}

# usage: bootstrap RELEASE [PACKAGE]; creates $work/RELEASE once. It includes the .deb's dependencies,
# since `run_in_root` has no network.
bootstrap() {
  [[ ! -d $work/$1 ]] || return 0
  print_step "debootstrap $1"
  run_quietly unshare --mount debootstrap --variant=minbase --include="busybox-static,gcc,libc6-dev,make,git,pkgconf,libncursesw6,libidn2-0${2:+,$2}" "$1" "$work/$1" "$mirror"
  add_user "$work/$1"
}

install_deb() {
  cp "$packages"/cordon_*.deb "$1/cordon.deb"
  run_quietly run_in_root "$1" apt-get install -y /cordon.deb
}

check_deb() {
  local root=$work/$release
  bootstrap "$release"
  print_step "the .deb on $release"
  install_deb "$root"
  test_as_user "$root" /usr rules network git build library
  [[ ! -L $root/etc/apparmor.d/cordon ]]
  run_quietly run_in_root "$root" apt-get purge -y cordon
  [[ -z $(find "$root"/{usr,etc} -iname '*cordon*') ]]

  root=$work/$newer_release
  bootstrap "$newer_release" apparmor
  print_step "the .deb on $newer_release, identified as Ubuntu: AppArmor compiles the profile"
  echo ID_LIKE=ubuntu >>"$root/usr/lib/os-release"
  install_deb "$root"
  run_quietly run_in_root "$root" apparmor_parser --skip-kernel-load --skip-cache --warn=all \
    --kernel-features /etc/apparmor.d/abi/4.0 /etc/apparmor.d/cordon
  # Only Ubuntu's kernel mediates io_uring.
  if grep -v 'io_uring rules not enforced' "$work/log"; then return 1; fi
  run_quietly run_in_root "$root" apt-get purge -y cordon
  [[ -z $(find "$root"/{usr,etc} -iname '*cordon*') ]]
}

unpack_tarball() {
  mkdir -p "$1"
  tar -xzf "$packages"/cordon-*.tar.gz --strip-components=1 -C "$1"
}

check_tarball() {
  local root=$work/$newer_release bare=$work/bare prefix='/opt/odd name'
  bootstrap "$newer_release" apparmor
  print_step "the tarball on $newer_release"
  unpack_tarball "$root$prefix"
  test_as_user "$root" "$prefix" rules network git build library

  print_step "the tarball with BusyBox alone, and no shared library"
  install -D "$root/bin/busybox" "$bare/bin/busybox"
  for applet in $("$bare/bin/busybox" --list); do [[ -e $bare/bin/$applet ]] || ln -s busybox "$bare/bin/$applet"; done
  install -Dm644 -t "$bare/etc/terminfo/x" "$root/usr/share/terminfo/x/xterm"
  add_user "$bare"
  unpack_tarball "$bare/opt/cordon"
  test_as_user "$bare" /opt/cordon rules network
}

check_clone() {
  local root=$work/$release
  bootstrap "$release"
  print_step "a clone of the last commit"
  git clone -q "file://$(git -C "$script_directory" rev-parse --show-toplevel)" "$work/clone"
  run_quietly "$work/clone/dev" build
  run_quietly cmake --install "$work/clone/build/release" --prefix "$root/home/tester/.local"
  rm -rf "$work/clone"
  # An install from source uses the shared libraries of the machine that built it.
  ldd "$root"/home/tester/.local/libexec/cordon/cordon-{history,inspect} | awk '$2 == "=>" { print $3 }' |
    while read -r library; do [[ -e $root$library ]] || install -D "$library" "$root$library"; done
  chown -R 1000:1000 "$root/home/tester"
  test_as_user "$root" /home/tester/.local rules network git build library
}

for method in "$@"; do "check_$method"; done
echo "passed: $*"
