package nix

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/nix-community/go-nix/pkg/narinfo"
	"github.com/nix-community/go-nix/pkg/nixbase32"
	"github.com/nix-community/go-nix/pkg/nixhash"
	"github.com/nix-community/go-nix/pkg/storepath"

	"reprise/internal/disk"
	"reprise/manifests"
	"reprise/store"
)

// A larger window gains little on packages, and Nix refuses one over 128 MiB.
const zstdWindow = 8 << 20

// ExportCache adds store paths to the binary cache in dir, and makes the cache if
// need be. Each path must come after those it refers to, so that the cache is
// usable whenever the export ends. A path that is there whole is not written
// again. Content-addressed paths need no signature.
func ExportCache(ctx context.Context, s *store.Store, dir string, paths []manifests.StorePath) error {
	if err := os.MkdirAll(filepath.Join(dir, "nar"), 0o755); err != nil {
		return err
	}
	info := filepath.Join(dir, "nix-cache-info")
	if _, err := os.Stat(info); err != nil {
		if err := disk.WriteBytes(info, []byte("StoreDir: "+storepath.StoreDir+"\n")); err != nil {
			return err
		}
	}
	enc, err := zstd.NewWriter(nil, zstd.WithWindowSize(zstdWindow))
	if err != nil {
		return err
	}
	c := &cacheWriter{store: s, dir: dir, enc: enc}
	done := map[string]bool{}
	for _, p := range paths {
		if done[p.Path] {
			continue
		}
		done[p.Path] = true
		if err := c.add(ctx, p); err != nil {
			return fmt.Errorf("export %s: %w", p.Path, err)
		}
	}
	return nil
}

type cacheWriter struct {
	store *store.Store
	dir   string
	enc   *zstd.Encoder
}

func (c *cacheWriter) add(ctx context.Context, p manifests.StorePath) error {
	parsed, err := storepath.FromAbsolutePath(p.Path)
	if err != nil {
		return err
	}
	file := filepath.Join(c.dir, nixbase32.EncodeToString(parsed.Digest)+".narinfo")
	if c.has(file) {
		return nil
	}
	info := narinfo.NarInfo{StorePath: p.Path, Compression: "zstd", NarHash: nixHash(p.NarHash), NarSize: uint64(p.NarSize)}
	info.CA = "fixed:r:" + info.NarHash.String()
	for _, ref := range p.References {
		info.References = append(info.References, path.Base(ref))
	}
	err = disk.WriteNamed(filepath.Join(c.dir, "nar"), func(w io.Writer) (string, error) {
		h, size := sha256.New(), new(counter)
		if err := c.compress(ctx, io.MultiWriter(w, h, size), p); err != nil {
			return "", err
		}
		name := nixbase32.EncodeToString(h.Sum(nil)) + ".nar.zst"
		info.URL, info.FileHash, info.FileSize = "nar/"+name, nixHash(manifests.SumOf(h)), uint64(*size)
		return name, nil
	})
	if err != nil {
		return err
	}
	return disk.WriteBytes(file, []byte(info.String()))
}

// has reports whether a narinfo is there and its archive has the hash it states.
func (c *cacheWriter) has(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	info, err := narinfo.Parse(f)
	if err != nil || info.FileHash == nil {
		return false
	}
	nar, err := os.OpenInRoot(c.dir, info.URL)
	if err != nil {
		return false
	}
	defer nar.Close()
	h := sha256.New()
	_, err = io.Copy(h, nar)
	return err == nil && string(h.Sum(nil)) == string(info.FileHash.Digest())
}

func (c *cacheWriter) compress(ctx context.Context, w io.Writer, p manifests.StorePath) error {
	var listing manifests.Listing
	if err := c.store.Load(p.Listing, &listing); err != nil {
		return err
	}
	h := sha256.New()
	c.enc.Reset(w)
	if err := errors.Join(writeNAR(ctx, io.MultiWriter(c.enc, h), c.store, listing.Entries), c.enc.Close()); err != nil {
		return err
	}
	if got := manifests.SumOf(h); got != p.NarHash {
		return fmt.Errorf("its NAR has hash %s, but is recorded with %s", got, p.NarHash)
	}
	return nil
}

func nixHash(d manifests.Digest) *nixhash.HashWithEncoding {
	return nixhash.MustNewHashWithEncoding(nixhash.SHA256, d.Bytes(), nixhash.NixBase32, true)
}
