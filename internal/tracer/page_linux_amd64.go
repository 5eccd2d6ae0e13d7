package tracer

import (
	"bytes"
	_ "embed" // the page
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

//go:embed page.bin
var page []byte

// The layout of what each process gets under a clock. page.asm has the first few too.
const (
	pageValues    = 0x300
	pageStat      = 0x340
	pageJumpCount = 0x7f8
	pageJumps     = 0x800
	pageSlots     = 0x1000
	pageShared    = 0x10000

	pageSize = 0x1000
	jumpSize = 32
	slotSize = 128
	// statPass, as a sixth argument, takes a stat past the filter.
	statPass = 0x72657072
)

// mapPage gives a process that has just called exec the page, and returns its address.
func (t *Tracer) mapPage(k *task, vdso uint64) (uint64, error) {
	const anywhere, noFile = 0, ^uint64(0)
	at, err := k.inject(vdso+t.vdso.syscall, unix.SYS_MMAP, anywhere, pageShared+pageSize,
		unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS, noFile, 0)
	if err != nil {
		return 0, err
	}
	values := [...]int64{int64(vdso + t.vdso.clockGettime), t.clock.epoch, t.clock.realStart}
	if t.clock.logical() {
		const remap = 0o40000 // SHM_REMAP
		values[0] = 0
		if _, err := k.inject(vdso+t.vdso.syscall, unix.SYS_SHMAT, uint64(t.clock.segment), at+pageShared, remap); err != nil {
			return 0, err
		}
	}
	filled := slices.Clone(page)
	if _, err := binary.Encode(filled[pageValues:], binary.LittleEndian, values); err != nil {
		return 0, err
	}
	return at, k.write(at, filled)
}

// lend puts data where the task's next system call can read it. Slots are used in
// turn, so that threads do not meet. Without a page, it goes below the stack's red zone.
func (t *Tracer) lend(k *task, regs *unix.PtraceRegs, data []byte) (uint64, error) {
	t.slot = (t.slot + slotSize) % (pageShared - pageSlots)
	at := k.page + pageSlots + t.slot
	if k.page == 0 {
		at = (regs.Rsp - 128 - uint64(len(data))) &^ 15
	}
	return at, k.write(at, data)
}

// shortcut sends later stats from the same place through the page, which saves two
// stops each. It knows one form, `mov $NUMBER, %eax; syscall`, as glibc has it, and
// replaces the mov. Another thread could see half of that, so there must be none.
func (k *task) shortcut(regs *unix.PtraceRegs) {
	const movSize, syscallSize = 5, 2
	site := regs.Rip - syscallSize - movSize
	mov := binary.LittleEndian.AppendUint32([]byte{0xb8}, uint32(regs.Orig_rax))
	if k.page == 0 || k.threads > 1 || k.borrowed || k.tried[site] {
		return
	}
	k.tried[site] = true
	var code [movSize]byte
	var count [1]byte
	if errors.Join(k.read(site, code[:]), k.read(k.page+pageJumpCount, count[:])) != nil || !bytes.Equal(code[:], mov) {
		return
	}
	at := k.page + pageJumps + uint64(count[0])*jumpSize
	if distance := int64(at - site); at+jumpSize > k.page+pageSlots || max(distance, -distance) > 1<<30 {
		return
	}
	// relative adds an instruction whose last four bytes are the distance to a target.
	relative := func(code []byte, start, target uint64, opcode ...byte) []byte {
		code = append(code, opcode...)
		return binary.LittleEndian.AppendUint32(code, uint32(target-start-uint64(len(code))-4))
	}
	const jmp = 0xe9
	jump := relative(relative(mov, at, site+movSize, 0x48, 0x8d, 0x0d), at, k.page+pageStat, jmp) // mov; lea to %rcx; jmp
	if errors.Join(k.write(at, jump), k.write(k.page+pageJumpCount, []byte{count[0] + 1})) == nil {
		_, _ = unix.PtracePokeText(k.tid, uintptr(site), relative(nil, site, at, jmp))
	}
}
