package oci

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Limits on one unpacked layer or spooled archive. The largest layers of
// SWE-bench have a few GiB and a few hundred thousand entries.
const (
	maxLayerSize    = 64 << 30
	maxLayerEntries = 2_000_000
)

var (
	errTooLarge       = fmt.Errorf("it unpacks to more than the limit of %d GiB", maxLayerSize>>30)
	errTooManyEntries = fmt.Errorf("it has more than the limit of %d entries", maxLayerEntries)
)

// decompress goes by content, as Docker does, since an archive has no media types.
func decompress(r io.Reader) (plain io.ReadCloser, compressed bool, err error) {
	br := bufio.NewReaderSize(r, 256<<10)
	magic, _ := br.Peek(4) // an error shows again on the next read
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		plain, err = gzip.NewReader(br)
		return plain, true, err
	case bytes.Equal(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		dec, err := zstd.NewReader(br, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, true, err
		}
		return dec.IOReadCloser(), true, nil
	}
	return io.NopCloser(br), false, nil
}

// guardedReader ends a stream when ctx does or when it grows too large, and
// remembers a failure of the stream itself.
type guardedReader struct {
	ctx      context.Context
	r        io.Reader
	left     int64
	progress func(bytes int64)
	failure  error
}

func (g *guardedReader) Read(p []byte) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := g.r.Read(p)
	if g.progress != nil {
		g.progress(int64(n))
	}
	if g.left -= int64(n); g.left < 0 {
		return n, errTooLarge
	}
	if err != nil && err != io.EOF && g.failure == nil {
		g.failure = err
	}
	return n, err
}
