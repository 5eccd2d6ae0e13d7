package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"reprise/internal/quota"
)

// mountMachine covers the files in proc from which programs learn the size of
// the machine, so that they size their pools and heaps the same on every host.
func mountMachine(spec *Spec) error {
	cpuinfo, err := os.ReadFile("proc/cpuinfo")
	stat, statErr := os.ReadFile("proc/stat")
	if err := errors.Join(err, statErr); err != nil {
		return err
	}
	// The files stay after their file system is unmounted. sys is not yet in use.
	const dir = "sys"
	if err := mount("tmpfs", dir, "tmpfs", plainMount, "size=4096k"); err != nil {
		return err
	}
	var errs []error
	for _, f := range [][2]string{
		{"/cpuinfo", describeCPUs(string(cpuinfo), len(spec.CPUs))},
		{"/meminfo", describeMemory(spec.Limits[quota.Memory])},
		{"/stat", describeActivity(string(stat), len(spec.CPUs))},
	} {
		errs = append(errs,
			os.WriteFile(dir+f[0], []byte(f[1]), 0o444),
			mount(dir+f[0], "proc"+f[0], "", unix.MS_BIND, ""),
			mount("", "proc"+f[0], "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|plainMount, ""))
	}
	return errors.Join(append(errs, os.NewSyscallError("umount", unix.Unmount(dir, unix.MNT_DETACH)))...)
}

// describeCPUs repeats the host's first CPU, as the cores of one package. Its
// model and features stay, since programs choose their instructions by them.
func describeCPUs(host string, cpus int) string {
	first, _, _ := strings.Cut(host, "\n\n")
	var b strings.Builder
	for cpu := range cpus {
		id, count := strconv.Itoa(cpu), strconv.Itoa(cpus)
		fixed := map[string]string{
			"processor": id, "core id": id, "apicid": id, "initial apicid": id,
			"physical id": "0", "siblings": count, "cpu cores": count,
			"cpu MHz": "2000.000", // the host's varies from one moment to the next
		}
		for line := range strings.SplitSeq(first, "\n") {
			if key, _, _ := strings.Cut(line, ":"); fixed[strings.TrimSpace(key)] != "" {
				line = key + ": " + fixed[strings.TrimSpace(key)]
			}
			b.WriteString(line + "\n")
		}
		b.WriteString("\n")
	}
	return b.String()
}

// describeMemory shows the limit, all of it free, in the lines that free and psutil need.
func describeMemory(limit int64) string {
	var b strings.Builder
	for _, key := range []string{"MemTotal", "MemFree", "MemAvailable"} {
		fmt.Fprintf(&b, "%-15s %8d kB\n", key+":", limit>>10)
	}
	for _, key := range []string{"Buffers", "Cached", "SwapCached", "Active", "Inactive", "SwapTotal", "SwapFree", "Dirty", "Shmem", "Slab", "SReclaimable"} {
		fmt.Fprintf(&b, "%-15s %8d kB\n", key+":", 0)
	}
	return b.String()
}

// describeActivity shows CPUs that have been idle for a second. The time of boot
// is the host's, since a process's start is counted from it.
func describeActivity(host string, cpus int) string {
	const times = " 0 0 0 %d 0 0 0 0 0 0\n"
	var b strings.Builder
	fmt.Fprintf(&b, "cpu "+times, 100*cpus)
	for cpu := range cpus {
		fmt.Fprintf(&b, "cpu%d"+times, cpu, 100)
	}
	b.WriteString("intr 0\nctxt 0\n")
	for line := range strings.Lines(host) {
		if strings.HasPrefix(line, "btime ") {
			b.WriteString(line)
		}
	}
	return b.String() + "processes 1\nprocs_running 1\nprocs_blocked 0\nsoftirq 0\n"
}
