package tracer

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// mostRandom is what one call gets at most, as it did from the kernel before 5.18.
const mostRandom = 32<<20 - 1

func getrandom(k *task, regs *unix.PtraceRegs) {
	if flags := uint32(regs.Rdx); flags&^(unix.GRND_NONBLOCK|unix.GRND_RANDOM|unix.GRND_INSECURE) == 0 {
		k.answer(regs, k.fill(regs.Rdi, regs.Rsi))
	}
}

// fill writes the next bytes of the process's stream, and returns how many, or minus EFAULT.
func (k *task) fill(at, size uint64) int64 {
	data := make([]byte, min(size, mostRandom))
	_, _ = k.random.Read(data)
	if k.write(at, data) != nil {
		return -int64(unix.EFAULT)
	}
	return int64(len(data))
}

// openRules find the processes that open /dev/urandom. To stop every read of every
// process would cost too much, and a pipe in the device's place would give short reads.
func (t *Tracer) openRules() []rule {
	toRead := func(flags int) condition {
		return oneOf(flags, unix.O_WRONLY|unix.O_DIRECTORY|unix.O_CREAT|unix.O_PATH, 0)
	}
	opened := func(path int) handler {
		return func(k *task, regs *unix.PtraceRegs) {
			if !k.readsStop && k.namesRandomDevice(*arg(regs, path)) {
				t.stopReads(k, regs)
			}
		}
	}
	return []rule{stop(unix.SYS_OPEN, opened(0), toRead(1)), stop(unix.SYS_OPENAT, opened(1), toRead(2))}
}

func (k *task) namesRandomDevice(at uint64) bool {
	var name [len("/dev/urandom\x00")]byte
	_ = k.read(at, name[:]) // a short name may end with its page
	return string(name[:]) == "/dev/urandom\x00" || bytes.HasPrefix(name[:], []byte("/dev/random\x00"))
}

// stopReads turns the call into one that adds a filter to all threads, and then has it made again.
func (t *Tracer) stopReads(k *task, regs *unix.PtraceRegs) {
	filter, original := compile(t.readRules()), *regs
	at, err := t.lend(k, regs, program(filter, 0))
	if err != nil || k.write(at, program(filter, at)) != nil {
		return
	}
	regs.Orig_rax, regs.Rdi, regs.Rsi, regs.Rdx = unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, at
	k.set(regs)
	k.readsStop, k.after = true, func(*unix.PtraceRegs) {
		const syscallSize = 2
		original.Rip, original.Rax = original.Rip-syscallSize, original.Orig_rax
		k.set(&original)
	}
}

func (t *Tracer) readRules() []rule {
	return []rule{stop(unix.SYS_READ, readRandom), stop(unix.SYS_PREAD64, readRandom), stop(unix.SYS_READV, readRandom)}
}

func readRandom(k *task, regs *unix.PtraceRegs) {
	fd, err := k.borrow(regs.Rdi)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFCHR || st.Rdev != unix.Mkdev(1, 8) && st.Rdev != unix.Mkdev(1, 9) {
		return
	}
	if regs.Orig_rax != unix.SYS_READV {
		k.answer(regs, k.fill(regs.Rsi, regs.Rdx))
		return
	}
	const mostVectors = 1024
	var total int64
	for i := uint64(0); i < min(regs.Rdx, mostVectors) && total < mostRandom; i++ {
		var vector [2]uint64
		if k.read(regs.Rsi+16*i, bytesOf(&vector)) != nil {
			break
		}
		total += max(k.fill(vector[0], vector[1]), 0)
	}
	k.answer(regs, total)
}
