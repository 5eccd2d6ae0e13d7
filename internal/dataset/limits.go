package dataset

import "fmt"

// Limits on a file, far above what real benchmarks need.
const (
	maxFileSize      = 1 << 30
	maxSuiteFileSize = 16 << 20
	maxRecords       = 1_000_000
	// maxContentSize bounds what a small file can grow to through compression,
	// aliases and the patch files that it names.
	maxContentSize = 2 << 30
	// valueOverhead is about what a value takes in memory, apart from its text.
	valueOverhead = 32
)

var (
	errTooLarge = fmt.Errorf("its content is over the limit of %d MiB", maxContentSize>>20)
	errTooMany  = fmt.Errorf("it has more than the limit of %d records", maxRecords)
)

// budget counts the bytes that a file has grown to.
type budget int64

// spend counts one value of the given size, and fails past maxContentSize.
func (b *budget) spend(size int) error {
	*b += budget(size) + valueOverhead
	return b.check()
}

func (b *budget) check() error {
	if *b > maxContentSize {
		return errTooLarge
	}
	return nil
}
