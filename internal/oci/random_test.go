package oci_test

import (
	"archive/tar"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	it "reprise/internal/imagetest"
	"reprise/internal/testenv"
)

var stacks = flag.Int("stacks", 40, "how many random stacks of layers to compare with umoci")

// stackMaker draws from few names, so that entries often meet.
type stackMaker struct {
	*rand.Rand
	files []string
}

func (m *stackMaker) pick(list ...string) string { return list[m.IntN(len(list))] }

// folder is mostly a path of folders, and now and then leads through the link l.
func (m *stackMaker) folder() string {
	dir := "."
	for range m.IntN(3) {
		dir += "/" + m.pick("a", "a", "b", "b", "c\xff", "l")
	}
	return dir
}

func (m *stackMaker) entry() it.Entry {
	dir := m.folder()
	file, subdir := dir+"/"+m.pick("f", "g", "a-b"), dir+"/"+m.pick("a", "b", "l")
	if m.IntN(12) == 0 {
		file, subdir = subdir, file
	}
	var e it.Entry
	switch n := m.IntN(20); {
	case n < 2:
		return it.Whiteout(m.pick(file, subdir))
	case n < 3:
		return it.Opaque(dir)
	case n < 5 && len(m.files) > 0:
		return it.HardLink(file+"-link", m.files[len(m.files)-1-m.IntN(min(len(m.files), 3))])
	case n < 8:
		e = it.Symlink(dir+"/l", m.pick("a", "../b", "/a/b", "/", "../../..", "none/../b", "/a/l"))
	case n < 9:
		e = it.Node(tar.TypeFifo, file, 0o600)
	case n < 13:
		e = it.Dir(subdir).WithMode(0o700 | m.Int64N(0o100) | m.Int64N(2)<<9)
	default:
		e = it.File(file, strings.Repeat(m.pick("x", "y"), m.IntN(600))).WithMode(0o600 | m.Int64N(0o10000))
		m.files = append(m.files, file)
	}
	if (e.Typeflag == tar.TypeReg || e.Typeflag == tar.TypeDir) && m.IntN(4) == 0 {
		e = e.WithXattr(m.pick("user.a", "user.b"), m.pick("1", "\x00"))
	}
	return e.WithOwner(m.IntN(2)*197609, m.IntN(3)).WithTime(m.Int64N(1_600_000_000), m.Int64N(2)*m.Int64N(1e9))
}

func (m *stackMaker) stack() (layers []it.Layer, listing string) {
	for range 1 + m.IntN(4) {
		var entries []it.Entry
		for range 1 + m.IntN(10) {
			e := m.entry()
			entries = append(entries, e)
			listing += fmt.Sprintf("layer %d: %c %q %s\n", len(layers), e.Typeflag, e.Name, e.Linkname)
		}
		layers = append(layers, it.Tar(entries...))
	}
	return layers, listing
}

func TestRandomStacksUnpackLikeUmoci(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "umoci")
	s, compared := newStore(t), 0
	for seed := range *stacks {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			layers, listing := (&stackMaker{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}).stack()
			defer func() {
				if t.Failed() {
					t.Log("\n" + listing)
				}
			}()
			reference := it.NewLayout(t).Add("x", layers...)
			original, err := umoci(t, reference)
			if err != nil {
				return // such as a file in the place of a parent
			}
			wantUnpacksTo(t, original, capture(t, s, reference).export(t, t.TempDir(), "x"))
			compared++
		})
	}
	if t.Logf("compared %d of %d", compared, *stacks); compared < *stacks/3 {
		t.Error("umoci refused too many stacks for the test to mean much")
	}
}
