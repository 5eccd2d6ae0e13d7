package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The glutton is this test binary under another name. It takes a fixed amount of
// something, and holds it for as many seconds as it is told. So it does no harm if no limit stops it.
const (
	gluttonName = "reprise-glutton"
	mib         = 1 << 20
)

// glut is run as: reprise-glutton WHAT AMOUNT SECONDS.
func glut() {
	amount, _ := strconv.Atoi(os.Args[2])
	seconds, _ := strconv.Atoi(os.Args[3])
	held := appetites[os.Args[1]](amount)
	time.Sleep(time.Duration(seconds) * time.Second)
	runtime.KeepAlive(held)
}

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func touch(memory []byte) []byte {
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 1
	}
	return memory
}

func mapped(mebibytes, flags int) []byte {
	return touch(got(unix.Mmap(-1, 0, mebibytes*mib, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANONYMOUS|flags)))
}

func fill(f *os.File, mebibytes int) *os.File {
	block := make([]byte, mib)
	for range mebibytes {
		got(f.Write(block))
	}
	return f
}

func memfd(mebibytes int) *os.File {
	return fill(os.NewFile(uintptr(got(unix.MemfdCreate("glutton", 0))), "memfd"), mebibytes)
}

// forkIdle starts a copy of this process that only waits for the sandbox to end.
//
//go:nosplit
//go:norace
func forkIdle() {
	if pid, _, _ := syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0); pid == 0 {
		for {
			_, _, _ = syscall.RawSyscall6(unix.SYS_PPOLL, 0, 0, 0, 0, 0, 0)
		}
	}
}

var appetites = map[string]func(amount int) any{
	"heap":   func(n int) any { return mapped(n, unix.MAP_PRIVATE) },
	"shared": func(n int) any { return mapped(n, unix.MAP_SHARED) },
	"memfd":  func(n int) any { return memfd(n) },
	"mapped-memfd": func(n int) any {
		f := memfd(n)
		touch(got(unix.Mmap(int(f.Fd()), 0, n*mib, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)))
		return f
	},
	"shm": func(n int) any { return fill(got(os.Create("/dev/shm/big")), n) },
	"sysv": func(n int) any {
		for range n {
			segment := got(unix.SysvShmAttach(got(unix.SysvShmGet(unix.IPC_PRIVATE, mib, 0o600)), 0, 0))
			got(0, unix.SysvShmDetach(touch(segment)))
		}
		return nil
	},
	"forked": func(n int) any {
		memory := mapped(n, unix.MAP_PRIVATE)
		for range 8 {
			forkIdle()
		}
		return memory
	},
	// Go starts programs with vfork. A lease on this one keeps the child from getting through exec.
	"vforked": func(n int) any {
		memory := mapped(n, unix.MAP_PRIVATE)
		got(0, os.WriteFile("leased", nil, 0o755))
		lease := got(os.Open("leased"))
		got(unix.FcntlInt(lease.Fd(), unix.F_SETLEASE, unix.F_WRLCK))
		got(0, (&exec.Cmd{Path: "/bin/" + gluttonName, Args: []string{gluttonName, "heap", "1", "4"}, ExtraFiles: []*os.File{lease}}).Start())
		got(0, lease.Close())
		_ = exec.Command("./leased").Run() // it is empty, so it fails in the end
		return memory
	},
	"threads": func(n int) any {
		for range n {
			go func() {
				runtime.LockOSThread()
				time.Sleep(time.Hour)
			}()
		}
		return nil
	},
	"file": func(n int) any { return fill(got(os.Create("big")), n) },
	"deleted": func(n int) any {
		f := got(os.Create("big"))
		got(0, os.Remove("big"))
		return fill(f, n)
	},
	"linked": func(n int) any {
		f := fill(got(os.Create("big")), n)
		for i := range 8 {
			got(0, os.Link("big", fmt.Sprint(i)))
		}
		return f
	},
	"sparse": func(n int) any { return got(0, got(os.Create("big")).Truncate(int64(n)*mib)) },
	"empty-files": func(n int) any {
		for i := range n {
			got(0, os.WriteFile(fmt.Sprint(i), nil, 0o644))
		}
		return nil
	},
	"nested": func(n int) any {
		for range n {
			got(got(0, os.Mkdir("a", 0o755)), os.Chdir("a"))
		}
		return nil
	},
	// It computes for so many milliseconds of CPU time.
	"cpu": func(n int) any {
		for used := new(unix.Timespec); used.Nano() < int64(n)*1e6; {
			got(0, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, used))
		}
		fmt.Println("computed")
		return nil
	},
	"count-cpus": func(int) any { return got(fmt.Println("go", runtime.NumCPU())) },
}
