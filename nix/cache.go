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
	"strings"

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
	if err := makeCache(dir); err != nil {
		return err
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

// makeCache keeps a nix-cache-info that names the store's folder, as its other
// lines are the owner's settings, and replaces one that is damaged.
func makeCache(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "nar"), 0o755); err != nil {
		return err
	}
	file := filepath.Join(dir, "nix-cache-info")
	data, _ := os.ReadFile(file)
	for line := range strings.Lines(string(data)) {
		named, ok := strings.CutPrefix(line, "StoreDir: ")
		if named, whole := strings.CutSuffix(named, "\n"); ok && whole {
			if named != storepath.StoreDir {
				return fmt.Errorf("%s is for store paths under %.80q, not %s", file, named, storepath.StoreDir)
			}
			return nil
		}
	}
	return disk.WriteBytes(file, []byte("StoreDir: "+storepath.StoreDir+"\n"))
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
	if want := makePath(parsed.Name, p.NarHash, p.References); want != p.Path {
		return fmt.Errorf("its hash and references are those of %s", want)
	}
	file := filepath.Join(c.dir, nixbase32.EncodeToString(parsed.Digest)+".narinfo")
	info := narinfo.NarInfo{StorePath: p.Path, Compression: "zstd", NarHash: nixHash(p.NarHash), NarSize: uint64(p.NarSize)}
	info.CA = "fixed:r:" + info.NarHash.String()
	for _, ref := range p.References {
		info.References = append(info.References, path.Base(ref))
	}
	if c.has(file, info) {
		return nil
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

// has reports whether a narinfo is there, says what want says, and leads to an
// archive with the hash and size it states. Signatures added since are let be.
func (c *cacheWriter) has(file string, want narinfo.NarInfo) bool {
	data, _ := os.ReadFile(file)
	var unsigned strings.Builder
	for line := range strings.Lines(string(data)) {
		if url, ok := strings.CutPrefix(line, "URL: "); ok {
			want.URL = strings.TrimSpace(url)
		}
		if !strings.HasPrefix(line, "Sig: ") {
			unsigned.WriteString(line)
		}
	}
	nar, err := os.OpenInRoot(c.dir, want.URL)
	if err != nil {
		return false
	}
	defer nar.Close()
	h := sha256.New()
	size, err := io.Copy(h, nar)
	want.FileHash, want.FileSize = nixHash(manifests.SumOf(h)), uint64(size)
	return err == nil && unsigned.String() == want.String()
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
