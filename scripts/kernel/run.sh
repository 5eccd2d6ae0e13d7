#!/usr/bin/env bash
# Boots another kernel under QEMU, and there runs doctor, the demo and the
# sandbox's tests, as root and as an ordinary user. It needs no KVM.
# usage: run.sh [KERNEL.deb]    The default is this Debian's cloud kernel.
set -euo pipefail
shopt -s inherit_errexit
umask 022

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT

unpack_kernel() {
	local deb=${1:-}
	if [[ -z $deb ]]; then
		(cd "$work" && apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ { print $2; exit }')" 2>/dev/null)
		deb=$(echo "$work"/*.deb)
	fi
	dpkg -x "$deb" "$work/kernel"
}

# The initramfs loads the modules that a disk and an overlay need, and hands over to guest.sh.
make_initramfs() {
	local dir=$work/initramfs version module
	mkdir -p "$dir"/{bin,dev,root}
	cp "$(command -v busybox)" "$dir/bin"
	version=$(ls "$work/kernel/lib/modules")
	depmod -b "$work/kernel" "$version"
	printf '#!/bin/busybox sh\nbusybox mount -t devtmpfs dev /dev\n' >"$dir/init"
	modprobe -d "$work/kernel" -S "$version" --show-depends -a virtio_pci virtio_blk crc32c ext4 overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		xz -dcf "$module" >"$dir/${module##*/}.plain"
		echo "busybox insmod /${module##*/}.plain" >>"$dir/init"
	done
	printf 'busybox mount -t ext4 /dev/vda /root\nexec busybox switch_root /root /guest.sh\n' >>"$dir/init"
	chmod +x "$dir/init"
	(cd "$dir" && find . | busybox cpio -o -H newc) >"$work/initramfs.cpio"
}

make_disk() {
	local root=$work/root
	mmdebstrap --quiet --mode=root --variant=essential --include=busybox,mount bookworm "$root"
	cp "$here/guest.sh" "$root"
	cd "$here/../.."
	CGO_ENABLED=0 go build -o "$root/opt/" ./cmd/reprise
	CGO_ENABLED=0 go test -c -o "$root/opt/" ./cmd/reprise ./internal/rootfs
	mke2fs -q -t ext4 -d "$root" "$work/disk" 8G >/dev/null
}

unpack_kernel "$@"
make_initramfs
make_disk
timeout 1800 qemu-system-x86_64 -m 3072 -smp 2 -nic none -display none -serial stdio -no-reboot \
	-kernel "$work"/kernel/boot/vmlinuz* -initrd "$work/initramfs.cpio" -drive "file=$work/disk,format=raw,if=virtio" \
	-append 'console=ttyS0 loglevel=0 panic=-1' </dev/null | tee "$work/console"
grep -q '^the guest passed' "$work/console"
