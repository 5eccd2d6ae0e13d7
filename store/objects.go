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
	if err := s.Verify(d, size); err != nil {
		return err
	}
	f, err := s.openObject(d)
	if err != nil {
		return err
	}
	defer f.Close()
	var n int64
	if file, ok := w.(*os.File); ok {
		n, err = file.ReadFrom(f) // the kernel copies, or shares the blocks
	} else {
		n, err = stream(w, f)
	}
	if err == nil && n != size {
		return fmt.Errorf("object %s has %d bytes, but is listed with %d", d, n, size)
	}
	return err
}

// Bytes returns an object's content, checked against its digest.
func (s *Store) Bytes(d manifests.Digest) ([]byte, error) {
	data, err := os.ReadFile(s.objectFile(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &DamageError{Want: d}
	} else if err != nil {
		return nil, err
	}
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

func (s *Store) openObject(d manifests.Digest) (*os.File, error) {
	f, err := os.Open(s.objectFile(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &DamageError{Want: d}
	}
	return f, err
}

// Rehash reads an object and returns a *DamageError unless it matches its digest.
func (s *Store) Rehash(d manifests.Digest) error {
	f, err := s.openObject(d)
	if err != nil {
		return err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := stream(h, f); err != nil {
		return err
	}
	if got := manifests.SumOf(h); got != d {
		return s.damaged(d, got)
	}
	return nil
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
