package rootfs

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"reprise/manifests"
	"reprise/store"
)

// indexFile carries the revision of what a tree holds. Raising it rebuilds every tree.
const indexFile = "index-2"

// index lets a cached tree be checked and used without reading its listings.
type index struct {
	// Paths are the entries of the lower tree, and Stamp the digest of their status.
	Paths []string
	Stamp manifests.Digest
	// Objects are what a skeleton redirects to, once each.
	Objects []object
	// Upper is the checkout and the folders that lead to it.
	Upper []manifests.Entry
}

type object struct {
	Digest manifests.Digest
	Size   int64
	Path   int // in index.Paths
}

func (x *index) write(dir string) error {
	x.Stamp = x.stamp(dir)
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(x); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, indexFile), append(manifests.Sum(buf.Bytes()).Bytes(), buf.Bytes()...), 0o644)
}

func readIndex(dir string) (*index, error) {
	data, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil {
		return nil, err
	}
	if len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], manifests.Sum(data[sha256.Size:]).Bytes()) {
		return nil, errors.New("the tree's index is damaged")
	}
	x := new(index)
	return x, gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(x)
}

func (x *index) unchanged(dir string) bool { return x.stamp(dir) == x.Stamp }

// stamp changes with any change to the tree, since that moves a change time. It
// also changes at each boot: a tree is never flushed, so a crash may have hollowed it.
func (x *index) stamp(dir string) manifests.Digest {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	root, half := filepath.Join(dir, lowerDir), len(x.Paths)/2
	second := make(chan []byte)
	go func() { second <- statuses(root, x.Paths[half:]) }()
	return manifests.Sum(slices.Concat(boot, statuses(root, x.Paths[:half]), <-second))
}

// statuses returns the inode, size and change time of each path. It keeps each path's
// folder open for the next, since walking a long path is most of the cost of a stat.
func statuses(root string, paths []string) []byte {
	buf := make([]byte, 0, 24*len(paths))
	opened, folder := "/", -1
	for _, p := range paths {
		dir, name := path.Split(p)
		if dir != opened {
			unix.Close(folder)
			opened = dir
			folder, _ = unix.Open(root+"/"+dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		}
		var st unix.Stat_t // stays zero behind a folder that its owner may not search
		if unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
			_ = unix.Lstat(root+"/"+p, &st) // the owner may search a folder that it cannot open
		}
		for _, n := range [...]uint64{st.Ino, uint64(st.Size), uint64(st.Ctim.Nano())} {
			buf = binary.LittleEndian.AppendUint64(buf, n)
		}
	}
	unix.Close(folder)
	return buf
}

func (x *index) verifyObjects(s *store.Store) error {
	for _, o := range x.Objects {
		if err := s.Verify(o.Digest, o.Size); err != nil {
			return fmt.Errorf("/%s: %w", x.Paths[o.Path], err)
		}
	}
	return nil
}
