package store

import (
	"encoding/json"
	"os"

	"reprise/manifests"
)

// memo is a fact that was costly to compute and can be computed again. It is
// not flushed, so Check tells a whole one from a torn or damaged one.
type memo struct {
	Subject manifests.Digest `json:"subject"`
	Value   json.RawMessage  `json:"value"`
	Check   manifests.Digest `json:"check"`
}

func memoName(key string) string { return manifests.Sum([]byte(key)).Hex() }

func (m *memo) sum(name string) manifests.Digest {
	return manifests.Sum(append([]byte(name+m.Subject.Hex()), m.Value...))
}

// Remember notes a derived value under key, for as long as the object subject
// is in the store. The key must cover all that the value depends on. A failure
// is not reported, since it only means computing the value again.
func (s *Store) Remember(key string, subject manifests.Digest, value any) {
	m, name := memo{Subject: subject}, memoName(key)
	var err error
	if m.Value, err = json.Marshal(value); err != nil {
		return
	}
	m.Check = m.sum(name)
	if data, err := json.Marshal(m); err == nil {
		_ = writePlain(s.path(memosDir, name), data)
	}
}

// Recall reads what Remember noted into value, and reports whether it could.
func (s *Store) Recall(key string, value any) bool {
	m, ok := s.readMemo(memoName(key))
	return ok && json.Unmarshal(m.Value, value) == nil
}

func (s *Store) readMemo(name string) (m memo, ok bool) {
	data, err := os.ReadFile(s.path(memosDir, name))
	ok = err == nil && json.Unmarshal(data, &m) == nil && m.Check == m.sum(name)
	return m, ok
}
