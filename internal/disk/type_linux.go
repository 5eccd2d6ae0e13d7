package disk

import (
	"fmt"

	"golang.org/x/sys/unix"
)

var typeNames = map[uint32]string{
	unix.BTRFS_SUPER_MAGIC: "btrfs", unix.CIFS_SUPER_MAGIC: "cifs", unix.SMB2_SUPER_MAGIC: "cifs", unix.EXT4_SUPER_MAGIC: "ext4",
	unix.FUSE_SUPER_MAGIC: "fuse", unix.NFS_SUPER_MAGIC: "nfs", unix.OVERLAYFS_SUPER_MAGIC: "overlayfs", unix.TMPFS_MAGIC: "tmpfs",
	unix.V9FS_MAGIC: "9p", unix.XFS_SUPER_MAGIC: "xfs", 0x0bd00bd0: "lustre", 0x2fc12fc1: "zfs",
}

// Type names the kind of file system that holds path.
func Type(path string) string {
	var st unix.Statfs_t
	_ = unix.Statfs(path, &st)
	if name, ok := typeNames[uint32(st.Type)]; ok {
		return name
	}
	return fmt.Sprintf("a file system of type %#x", st.Type)
}
