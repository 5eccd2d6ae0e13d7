package dataset

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// checkPages adds up the sizes that the page headers of a Parquet file claim.
// The library allocates by them, and running out of memory cannot be recovered from.
func checkPages(metadata *format.FileMetaData, data []byte) error {
	var used budget
	for _, group := range metadata.RowGroups {
		for _, chunk := range group.Columns {
			start, size := chunk.MetaData.DataPageOffset, chunk.MetaData.TotalCompressedSize
			if offset := chunk.MetaData.DictionaryPageOffset; offset != 0 {
				start = offset
			}
			if start < 0 || size < 0 || size > int64(len(data))-start {
				return errors.New("a column lies outside the file")
			}
			if err := checkChunk(data[start:start+size], &used); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkChunk(chunk []byte, used *budget) error {
	for len(chunk) > 0 {
		var h format.PageHeader
		r := new(thrift.CompactProtocol).NewReaderFromBytes(chunk)
		if err := thrift.NewDecoder(r).Decode(&h); err != nil {
			return fmt.Errorf("page header: %w", err)
		}
		chunk = chunk[r.BytesRead():]
		counts := []int32{h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues, h.DictionaryPageHeader.V.NumValues}
		if min(h.CompressedPageSize, h.UncompressedPageSize, counts[0], counts[1], counts[2]) < 0 || int(h.CompressedPageSize) > len(chunk) {
			return errors.New("a page has an impossible size")
		}
		chunk = chunk[h.CompressedPageSize:]
		if err := used.spend(int(h.UncompressedPageSize) + int(max(counts[0], counts[1], counts[2]))*valueOverhead); err != nil {
			return err
		}
	}
	return nil
}
