package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"reprise/manifests"
)

// DamageError reports an object that is missing or does not match its digest.
type DamageError struct {
	Want manifests.Digest
	// Got is zero when the object is missing.
	Got manifests.Digest
}

func (e *DamageError) Error() string {
	if e.Got.IsZero() {
		return fmt.Sprintf("object %s is missing from the store", e.Want)
	}
	return fmt.Sprintf("object %s is damaged: its content has digest %s", e.Want, e.Got)
}

// ObjectsDir returns the folder that holds the objects, for mounting.
func (s *Store) ObjectsDir() string { return s.dir + "/" + objectsDir }

// ObjectPath returns where an object lies below ObjectsDir, with a leading slash.
func ObjectPath(d manifests.Digest) string {
	name := d.Hex()
	return "/" + name[:2] + "/" + name[2:]
}

func (s *Store) objectFile(d manifests.Digest) string { return s.ObjectsDir() + ObjectPath(d) }

// objectMode lets a sandbox that root starts under another id read an object.
const objectMode = 0o444

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// bufferSize holds 99% of the files of an image whole.
const bufferSize = 1 << 20

// stream copies r to w through a pooled buffer.
func stream(w io.Writer, r io.Reader) (int64, error) {
	buf := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buf)
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buf[:])
}

// Copy writes an object to w. It first hashes the object if its seal is broken,
// and returns a *DamageError before writing anything if that shows damage.
func (s *Store) Copy(w io.Writer, d manifests.Digest, size int64) error {
	f, st, err := s.openObject(d)
	if err == nil && !sealed(st, size) {
		// What Verify vouches for may be a new copy, so that is opened afresh.
		if err = errors.Join(f.Close(), s.Verify(d, size)); err == nil {
			f, _, err = s.openObject(d)
		}
	}
	if err != nil {
		return err
	}
	defer f.Close()
	var n int64
	if file, ok := w.(*os.File); ok {
		n, err = file.ReadFrom(f) // the kernel copies, or shares the blocks
	} else {
		n, err = stream(w, io.LimitReader(f, size))
	}
	if err == nil && n != size {
		return wrongSize(d, n, size)
	}
	return err
}

// Bytes returns an object's content, checked against its digest.
func (s *Store) Bytes(d manifests.Digest) ([]byte, error) {
	f, st, err := s.openObject(d)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, st.Size)
	n, err := fill(data, f)
	if err != nil {
		return nil, err
	}
	data = data[:n]
	if got := manifests.Sum(data); got != d {
		return nil, s.damaged(d, got)
	}
	return data, nil
}

// Load reads the document with the given digest into doc.
func (s *Store) Load(d manifests.Digest, doc manifests.Document) error {
	data, err := s.Bytes(d)
	if err != nil {
		return err
	}
	return manifests.Decode(data, doc)
}

// Put stores data durably and returns its digest.
func (s *Store) Put(data []byte) (manifests.Digest, error) {
	b := s.NewBatch()
	defer b.Discard()
	d, _, err := b.Put(bytes.NewReader(data))
	if err != nil {
		return d, err
	}
	return d, b.Commit()
}

// Save stores a document durably and returns its digest.
func (s *Store) Save(doc manifests.Document) (manifests.Digest, error) {
	data, err := manifests.Encode(doc)
	if err != nil {
		return manifests.Digest{}, err
	}
	return s.Put(data)
}

// openObject takes anything but a regular file for a missing object. It does not
// use os.Open, whose polling set-up costs more than reading a small file.
func (s *Store) openObject(d manifests.Digest) (*os.File, *unix.Stat_t, error) {
	path := s.objectFile(d)
	fd, err := openFile(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ELOOP) {
		return nil, nil, &DamageError{Want: d}
	} else if err != nil {
		return nil, nil, err
	}
	var st unix.Stat_t
	if err = os.NewSyscallError("fstat", unix.Fstat(fd, &st)); err == nil && st.Mode&unix.S_IFMT != unix.S_IFREG {
		err = &DamageError{Want: d}
	}
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, 0) // or NewFile would try to poll it
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, nil, err
	}
	return os.NewFile(uintptr(fd), path), &st, nil
}

func openFile(path string, flags int) (int, error) {
	for {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, objectMode)
		if err == nil {
			return fd, nil
		} else if !errors.Is(err, unix.EINTR) {
			return -1, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// Rehash reads an object and returns a *DamageError unless it matches its digest.
func (s *Store) Rehash(d manifests.Digest) error {
	_, err := s.rehash(d)
	return err
}

func (s *Store) rehash(d manifests.Digest) (size int64, err error) {
	f, _, err := s.openObject(d)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	h := sha256.New()
	if size, err = stream(h, f); err != nil {
		return 0, err
	}
	if got := manifests.SumOf(h); got != d {
		return 0, s.damaged(d, got)
	}
	return size, nil
}

// damaged breaks an object's seal, since the disk may have changed it without
// moving its times. From then on nothing uses it, and a new copy replaces it.
func (s *Store) damaged(want, got manifests.Digest) error {
	unseal(s.objectFile(want))
	return &DamageError{Want: want, Got: got}
}

// eachObject calls visit for every file in the objects folder. The digest is
// zero for a file that is not named as an object.
func (s *Store) eachObject(visit func(d manifests.Digest, path string) error) error {
	return filepath.WalkDir(s.ObjectsDir(), func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		d, _ := manifests.ParseDigest("sha256:" + filepath.Base(filepath.Dir(path)) + e.Name())
		return visit(d, path)
	})
}
