#!/bin/bash
# Process 1 of the virtual machine that run.sh boots.
set -euo pipefail
(($$ == 1)) || { echo 'guest.sh powers its machine off; use run.sh' >&2 && exit 2; }
trap 'sleep 1; busybox poweroff -f' EXIT
export PATH=/opt:/usr/bin:/usr/sbin REPRISE_CI=1
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t devtmpfs dev /dev
mkdir /dev/pts
mount -t devpts pts /dev/pts
busybox ip link set lo up

for id in 0 61001; do
	echo "==> Linux $(uname -r), as user $id"
	install -d -o "$id" "/home/$id"
	set -- setpriv --reuid "$id" --regid "$id" --clear-groups env -C "/home/$id" HOME="/home/$id"
	"$@" reprise doctor
	"$@" reprise demo >/tmp/demo 2>&1 || { cat /tmp/demo && false; }
	"$@" rootfs.test
done
echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
REPRISE_TEST_CGROUP=/sys/fs/cgroup reprise.test -test.v -test.run "^Test(Patch|Intruder|Cgroup)" | grep -v "^=== "
echo "the guest passed"
