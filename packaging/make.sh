#!/usr/bin/env bash
# usage: packaging/make.sh BUILD OUTPUT
# Creates a .deb and a tarball from a finished build, reproducibly.
set -euo pipefail
umask 022

script_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=${1:?} output=${2:?}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

version=$("$build/bin/cordon" --version)
version=${version#cordon }
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$script_directory" log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

# The Debian packages that are linked or compiled into cordon's programs.
compiled_in=(libc6-dev libidn2-dev libunistring-dev libseccomp-dev libnghttp2-dev
  libncurses-dev libboost1.81-dev libcli11-dev nlohmann-json3-dev libmd-dev
  libgit2-dev libmbedtls-dev libhttp-parser-dev libpcre2-dev libssh2-1-dev libssl-dev zlib1g-dev)

list_source_packages() {
  dpkg-query -W -f '${source:Package} (= ${source:Version})\n' "${compiled_in[@]}" | sort -u
}

install_tree() {
  local prefix=$1 package
  cmake --install "$build" --strip --prefix "$prefix" >/dev/null
  for package in "${compiled_in[@]}"; do
    install -Dm644 "/usr/share/doc/$package/copyright" "$prefix/share/doc/cordon/third-party/${package%-dev}"
  done
  list_source_packages >"$prefix/share/doc/cordon/third-party/VERSIONS"
  echo "gcc (= $(c++ -dumpfullversion)), under the GCC Runtime Library Exception" >>"$prefix/share/doc/cordon/third-party/VERSIONS"
}

# Derived from the symbols that the programs use, so that the package installs on every release that has them.
list_shared_dependencies() {
  mkdir -p "$work/debian"
  : >"$work/debian/control"
  (cd "$work" && dpkg-shlibdeps -O "$1"/libexec/cordon/cordon-{proxy,inspect,panel} "$1"/lib/libcordon.so.*.*) |
    sed 's/^shlibs:Depends=//'
}

make_deb() {
  local tree=$work/deb architecture control
  architecture=$(dpkg --print-architecture)
  install_tree "$tree/usr"
  # The shared libgit2 has a different soname on each release.
  install -s -t "$tree/usr/libexec/cordon" "$build"/portable/cordon-{history,journal}
  mv "$tree/usr/share/zsh/site-functions" "$tree/usr/share/zsh/vendor-completions"
  mv "$tree/usr/share/doc/cordon/LICENSE" "$tree/usr/share/doc/cordon/copyright"
  ln -s copyright "$tree/usr/share/doc/cordon/LICENSE"
  gzip -9n "$tree"/usr/share/man/man?/*
  install -Dm755 -t "$tree/DEBIAN" "$script_directory"/debian/{postinst,postrm}
  install -m644 -t "$tree/DEBIAN" "$script_directory/debian/triggers"

  local -A fields=([VERSION]=$version [ARCHITECTURE]=$architecture)
  fields[MAINTAINER]="${DEBFULLNAME:-The cordon maintainers} <${DEBEMAIL:-cordon@localhost}>"
  fields[SIZE]=$(du -sk --apparent-size "$tree/usr" | cut -f1)
  fields[DEPENDS]=$(list_shared_dependencies "$tree/usr")
  fields[BUILT_USING]=$(list_source_packages | paste -sd, | sed 's/,/, /g')
  control=$(<"$script_directory/debian/control")
  for name in "${!fields[@]}"; do control=${control/@$name@/"${fields[$name]}"}; done
  echo "$control" >"$tree/DEBIAN/control"
  (cd "$tree" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum) >"$tree/DEBIAN/md5sums"
  dpkg-deb --root-owner-group -Zxz -z2 --build "$tree" "$work/made/cordon_${version}_$architecture.deb" >/dev/null
}

make_tarball() {
  local name
  name=cordon-$version-linux-$(uname -m)
  install_tree "$work/$name"
  install -s -t "$work/$name/libexec/cordon" "$build"/portable/*
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -c "$name" |
    gzip -n >"$work/made/$name.tar.gz"
}

mkdir "$work/made"
make_deb
make_tarball
(cd "$work/made" && sha256sum cordon* >SHA256SUMS)
mkdir -p "$output"
rm -f "$output"/cordon*.{deb,tar.gz}
mv "$work"/made/* "$output"
printf '%s\n' "$output"/*
