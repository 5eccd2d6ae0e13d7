package tracer

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Keys of the auxiliary vector, which the kernel puts on a new program's stack.
const (
	atNull   = 0
	atRandom = 25 // 16 bytes, from which C libraries and Go seed themselves
	atVDSO   = 33
)

// vdso has offsets into the kernel's vDSO, which is the same in every process.
type vdso struct {
	syscall, clockGettime uint64
	// getrandom is where that function's name is, or 0. It rekeys itself each minute, so it must be hidden.
	getrandom uint64
}

// ownMemory reads this process from an address on.
type ownMemory uint64

func (m ownMemory) ReadAt(p []byte, offset int64) (int, error) {
	if (&task{tid: os.Getpid()}).read(uint64(m)+uint64(offset), p) != nil {
		return 0, io.EOF
	}
	return len(p), nil
}

func findVDSO() (v vdso, err error) {
	auxv, err := unix.Auxv()
	var base ownMemory
	for _, pair := range auxv {
		if pair[0] == atVDSO {
			base = ownMemory(pair[1])
		}
	}
	if err != nil || base == 0 {
		return v, errors.New("this kernel has no vDSO")
	}
	f, err := elf.NewFile(base)
	if err != nil {
		return v, fmt.Errorf("read the vDSO: %w", err)
	}
	symbols, err := f.DynamicSymbols()
	for _, s := range symbols {
		if s.Name == "__vdso_clock_gettime" {
			v.clockGettime = s.Value
		}
	}
	find := func(section, text string) uint64 {
		if s := f.Section(section); s != nil {
			data, _ := s.Data()
			if i := bytes.Index(data, []byte(text)); i >= 0 {
				return s.Offset + uint64(i)
			}
		}
		return 0
	}
	v.syscall, v.getrandom = find(".text", "\x0f\x05"), find(".dynstr", "getrandom\x00")
	if err != nil || v.syscall == 0 || v.clockGettime == 0 {
		return v, errors.New("this kernel's vDSO has no clock_gettime")
	}
	return v, nil
}
