package bundle_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"reprise/internal/attest"
	"reprise/internal/bundle"
	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/store"
)

// receiver returns a bundle's members, and a store that has it under another name. So a
// bundle for that store needs only the members that differ, and is small and quick to take in.
func receiver(f *testing.F, keys ...attest.SecretKey) ([]member, *store.Store) {
	from, r := sample(f, 10)
	file, s := export(f, from, r, keys...), suitetest.Store(f)
	_, err := bundle.Import(f.Context(), s, bundle.File(bytes.NewReader(file), nil), bundle.Options{Name: "kept", Progress: quiet})
	suitetest.Must(f, err)
	return unpack(f, file), s
}

// takeOrRefuse imports a file, which must either be refused with no name given, or leave a sound store.
func takeOrRefuse(t *testing.T, s *store.Store, file []byte) {
	_, err := bundle.Import(t.Context(), s, bundle.File(bytes.NewReader(file), nil), bundle.Options{Name: "new", Progress: quiet})
	if _, absent := s.Lookup("new"); (err == nil) != (absent == nil) {
		t.Fatalf("the import gave %v, and its name %v", err, absent)
	} else if err != nil {
		return
	}
	wantSound(t, s)
	entries, _ := s.Entries()
	for _, e := range entries {
		if !strings.HasPrefix(e.Name, "kept") {
			_, err := s.Remove(e.Name)
			suitetest.Must(t, err)
		}
	}
	_, err = s.GC(t.Context())
	suitetest.Must(t, err)
}

// FuzzImport replaces one object of a bundle. As a forger would, it then makes each digest
// that leads to it fit, so that the input gets past the hashes to the checks of what it says.
func FuzzImport(f *testing.F) {
	members, s := receiver(f)
	for i, m := range members {
		f.Add(uint(i), m.data)
	}
	f.Fuzz(func(t *testing.T, which uint, data []byte) {
		changed, onPath := map[int][]byte{}, map[int]bool{}
		var replace func(i int, data []byte)
		replace = func(i int, data []byte) {
			old := members[i].data
			if now, ok := changed[i]; ok {
				old = now
			}
			changed[i], onPath[i] = data, true
			defer delete(onPath, i)
			from, to := []byte(manifests.Sum(old).Hex()), []byte(manifests.Sum(data).Hex())
			for j, m := range members {
				if now, ok := changed[j]; ok {
					m.data = now
				}
				// An input that copies another member would lead round in a circle.
				if !onPath[j] && !bytes.Equal(from, to) && bytes.Contains(m.data, from) {
					replace(j, bytes.ReplaceAll(m.data, from, to))
				}
			}
		}
		replace(int(which%uint(len(members))), data)
		forged := []member{members[0]}
		for _, i := range slices.Sorted(maps.Keys(changed)) {
			if i == 0 {
				forged[0].data = changed[i]
			} else {
				forged = append(forged, object(changed[i]))
			}
		}
		takeOrRefuse(t, s, seal(archive(t, forged)))
	})
}

// FuzzFile takes its input both as a bundle's file and as the tar inside one.
func FuzzFile(f *testing.F) {
	key, err := attest.Generate("k")
	suitetest.Must(f, err)
	members, s := receiver(f, key)
	f.Add(archive(f, members[:3]))
	f.Add(seal(archive(f, members[:1])))
	f.Fuzz(func(t *testing.T, data []byte) {
		takeOrRefuse(t, s, data)
		takeOrRefuse(t, s, seal(data))
	})
}

// An inventory reads the same when it is written again, or saved with CRLF.
func FuzzInventory(f *testing.F) {
	f.Add("reprise.inventory 1\n\n" + strings.ToUpper(manifests.Sum(nil).Hex()))
	f.Fuzz(func(t *testing.T, text string) {
		have, err := bundle.ReadInventory(strings.NewReader(text))
		if err != nil {
			return
		}
		var written strings.Builder
		suitetest.Must(t, bundle.WriteInventory(&written, slices.Collect(maps.Keys(have))))
		if again, err := bundle.ReadInventory(strings.NewReader(strings.ReplaceAll(written.String(), "\n", "\r\n"))); err != nil || !maps.Equal(again, have) {
			t.Errorf("%v became %v, %v", have, again, err)
		}
	})
}
