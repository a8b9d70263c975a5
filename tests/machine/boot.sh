#!/usr/bin/env bash
# usage: tests/machine/boot.sh BUILD DIRECTORY [ARGUMENTS OF tests/run]
# Boots this Debian release's own kernel in QEMU, and runs the tests of a finished build there. The guest reads
# this machine's /usr, /etc and /opt, and writes each test's outcome to DIRECTORY/share/outcomes. It needs no root.
set -euo pipefail
PATH=$PATH:/usr/sbin
script_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=${1:?} directory=${2:?}
shift 2

package=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: //p')
kernel=$directory/$package
if [[ ! -d $kernel ]]; then
  rm -rf "$directory"
  mkdir -p "$directory"
  (cd "$directory" && apt-get download -qq -o APT::Sandbox::User=root "$package")
  dpkg-deb -x "$directory"/*.deb "$directory/unpacked"
  rm "$directory"/*.deb
  depmod -b "$directory/unpacked" "${package#linux-image-}"
  mv "$directory/unpacked" "$kernel"
fi

# The guest loads these modules at boot, as it has no modprobe.
modules=(virtio_pci virtio_blk 9pnet_virtio 9p crc32c_generic ext4 overlay veth)
initramfs=$directory/initramfs
rm -rf "$initramfs" "$directory"/{share,disk,root}
mkdir -p "$initramfs/modules" "$directory/share"
install -t "$initramfs" /bin/busybox "$script_directory/init"
modprobe -d "$kernel" -S "${package#linux-image-}" --show-depends -a "${modules[@]}" |
  awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", ++count, $2 }' |
  while read -r number module; do cp "$module" "$initramfs/modules/$number.ko"; done
(cd "$initramfs" && find . | busybox cpio -o -H newc 2>/dev/null) >"$directory/initrd"

# The disk has a snapshot of the tests, at their original paths.
tests=$(dirname "$script_directory")
mkdir -p "$directory/root"{"$build/tests","$tests"}
cp -al "$build/stage" "$directory/root$build"
cp -al "$build"/tests/*_tests "$directory/root$build/tests"
cp -aT "$tests" "$directory/root$tests"
printf '%q ' "$tests/run" "$build" "$@" >"$directory/root/command"
mkfs.ext4 -q -O ^has_journal -d "$directory/root" "$directory/disk" 8G >/dev/null
rm -rf "$directory/root"

format_share_options() { echo "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap$3"; }
# Emulation is slow. With -icount the guest's clock counts instructions, so a busy host fails no test.
# With norandmaps a program's code is translated once, and not at each start.
nice qemu-system-x86_64 -nodefaults -display none -serial stdio -no-reboot -m 3G -cpu max -smp 1 -icount shift=0 \
  -kernel "$kernel"/boot/vmlinuz-* -initrd "$directory/initrd" \
  -append 'console=ttyS0 quiet loglevel=2 panic=-1 mitigations=off norandmaps' \
  -drive "file=${directory//,/,,}/disk,format=raw,if=virtio,cache=unsafe" \
  -virtfs "$(format_share_options usr /usr ,readonly=on)" -virtfs "$(format_share_options etc /etc ,readonly=on)" \
  -virtfs "$(format_share_options opt /opt ,readonly=on)" -virtfs "$(format_share_options share "$directory/share" '')" </dev/null
rm "$directory/disk"
[[ -e $directory/share/passed ]]
