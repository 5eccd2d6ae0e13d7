package report

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func numbered(format string, n int) []byte {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, format+"\n", i+1)
	}
	return text
}

func TestNoise(t *testing.T) {
	mask := logMask("parse_log_pytest")
	for line, want := range map[string]string{
		"\x1b[31mFAILED\x1b[0m test\r":                                  "FAILED test",
		"=== 1 passed in 0.31s ===":                                     "1 passed in <duration>",
		"<App object at 0x7f3a2c1d4e50> 0x55d0c0ffee00":                 "<App object at <address>> <address>",
		"<Mock name='f' id='140234567890123'>":                          "<Mock name='f' id='<address>'>",
		"/tmp/tmpa1b_c3d4/x /tmp/d/tmp.AbCdEfGh12":                      "/tmp/tmp<random>/x /tmp/d/tmp<random>",
		"/tmp/pip-ephem-wheel-cache-k2_9xq1z/wheels":                    "/tmp/pip-ephem-wheel-cache-<random>/wheels",
		"/tmp/x/.tmp-wi4d1laj/a.egg-info":                               "/tmp/x/.tmp-<random>/a.egg-info",
		"Created wheel for a: size=1 sha256=" + strings.Repeat("0", 64): "Created wheel for a: size=<n> sha256=<digest>",
		"/tmp/pytest-of-root/pytest-12/test_a0":                         "/tmp/pytest-of-root/pytest-<n>/test_a0",
		"2025-01-31 10:00:01,123 INFO pid=4242 PID: 7":                  "<time> INFO pid=<pid> PID: <pid>",
		"Date: Fri, 31 Jan 2025 10:00:01 GMT":                           "Date: <time> GMT",
		"127.0.0.1:43211 [31/Jan/2025 10:00:01]":                        "127.0.0.1:<port> [<time>]",
		"id 3f2b8c1e-9d4a-4b6f-8a7c-0e1d2c3b4a59":                       "id <uuid>",
		"assert 0xdeadbeef == 0xff, took 3.5s at 12:30:00":              "",
		"rapid 12 on localhost:8080 in /tmp/tmpdir":                     "",
	} {
		if want == "" {
			want = line
		}
		if got := string(mask([]byte(line))); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestHunksLeadFromAToB(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() (lines []string) {
		for range rng.IntN(12) {
			lines = append(lines, []string{"", "x", "y", "+++ b", "@@ z"}[rng.IntN(5)]+"\n")
		}
		return lines
	}
	for range 3000 {
		start, end := random(), random()
		a, b := slices.Concat(start, random(), end), slices.Concat(start, random(), end)
		lines, whole := new(lineDiff).unified([]byte(strings.Join(a, "")), []byte(strings.Join(b, "")))
		var got []string
		at := 0
		for _, line := range lines {
			switch text := line[1:] + "\n"; line[0] {
			case '@':
				var from, n, to, m int
				if _, err := fmt.Sscanf(line, hunkHeader, &from, &n, &to, &m); err != nil {
					t.Fatal(err)
				}
				next := from - min(n, 1)
				if got, at = append(got, a[at:next]...), next; len(got) != to-min(m, 1) {
					t.Fatalf("%q is at line %d of B", line, len(got)+1)
				}
			case '+':
				got = append(got, text)
			case ' ':
				got, at = append(got, text), at+1
			case '-':
				at++
			}
		}
		if got = append(got, a[at:]...); !whole || !slices.Equal(got, b) {
			t.Fatalf("%q, applied to %q, gives %q and not %q", lines, a, got, b)
		}
	}
}

func TestNothingInALineIsHidden(t *testing.T) {
	long := strings.Repeat("x", 3*longLine)
	for _, c := range [][3]string{
		{"a\n", "a\r\n", `+a\r`},
		{"a\n", "a", `\ No newline at end of file`},
		{`\x1b` + "\n", "\x1b\n", `+\x1b`},
		{long + "1\n", long + "2\n", "… (4,001 bytes more, CRC "},
	} {
		lines, _ := new(lineDiff).unified([]byte(c[0]), []byte(c[1]))
		contains(t, strings.Join(lines, "\n"), c[2])
	}
}

func TestHugeLogs(t *testing.T) {
	const lines = 1 << 20
	same := numbered("an ordinary line of a log, number %d", lines)
	for name, c := range map[string]struct {
		a, b  []byte
		whole bool
		want  []string
	}{
		"one line differs": {same, bytes.Replace(same, []byte("number 700000\n"), []byte("odd\n"), 1), true, []string{"@@ -699997,7 +699997,7 @@", "log, odd\n"}},
		"all differ":       {same, numbered("another %d", lines), false, []string{"-an ordinary", "removed lines left out", "+another 1\n"}},
		"all are noisy":    {numbered("%d pid=1", lines), numbered("%d pid=2", lines), false, nil},
		"one line each":    {bytes.Repeat([]byte("a"), 32<<20), bytes.Repeat([]byte("b"), 32<<20), true, []string{"-aaa", "+bbb"}},
		"empty lines":      {bytes.Repeat([]byte("\n"), 32<<20), []byte("x\n"), false, []string{"+x\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			d := lineDiff{mask: logMask("")}
			got, whole := d.unified(c.a, c.b)
			text, _ := fold(got, 32<<10)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; d.work > 7*window || len(text) > 48<<10 || allocated > 256<<20 {
				t.Errorf("masked %d bytes, allocated %d and showed %d", d.work, allocated, len(text))
			}
			if whole != c.whole || c.want == nil && text != "" {
				t.Errorf("whole is %v, with %.200q", whole, text)
			}
			contains(t, text, c.want...)
		})
	}
}

func TestACutMakesNoDifference(t *testing.T) {
	body := numbered("line %d", 1<<18)
	lines, whole := new(lineDiff).unified(slices.Concat(body, []byte("a\n")), slices.Concat(numbered("new %d", 9), body, []byte("b\n")))
	if text := strings.Join(lines, "\n"); whole || strings.Contains(text, "\n-") || strings.Count(text, "\n+") != 9 {
		t.Errorf("whole is %v, with:\n%s", whole, text)
	}
}

func TestFoldCountsWhatItLeavesOut(t *testing.T) {
	lines, _ := new(lineDiff).unified(numbered("a%03d", 500), numbered("b%03d", 300))
	text, cut := fold(lines, 600)
	contains(t, text, "-a016\n\\ 468 removed lines left out\n-a485\n", "+b016\n\\ 268 added lines left out\n+b285\n", "+b300\n")
	if all, cutAll := fold(lines, 1<<20); !cut || cutAll || strings.Count(all, "\n") != 801 {
		t.Errorf("cut is %v when short of room, and %v when not", cut, cutAll)
	}
	text, _ = fold(slices.Repeat([]string{"-a", "+b"}, 100), 30)
	contains(t, text, "+b\n\\ 190 more lines of the diff left out\n")
}
