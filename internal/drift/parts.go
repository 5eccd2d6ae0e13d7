package drift

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"reprise/manifests"
	"reprise/store"
)

// part is a manifests.Part with its key.
type part struct {
	manifests.Part
	key Key
}

// environment is as much of an Environment document as a comparison needs.
type environment struct {
	config manifests.Config
	parts  []*part
}

// partCache reads environments, and decodes each distinct part once. A suite's
// environments have most parts in common, and decoding them all takes ten times as long.
type partCache struct {
	mu    sync.RWMutex
	parts map[string]*part
}

// These cannot occur inside a string, where a quote is escaped. In canonical JSON, "root"
// follows "parts", and "attributes" is the first key of a part and of nothing else.
var (
	partsStart, partsEnd = []byte(`"parts":[`), []byte(`],"root":`)
	nextPart             = []byte(`,{"attributes":`)
)

func (c *partCache) read(s *store.Store, d manifests.Digest) (*environment, error) {
	data, err := s.Bytes(d)
	if err != nil {
		return nil, err
	}
	var list []byte
	if start, end := bytes.Index(data, partsStart)+len(partsStart), bytes.LastIndex(data, partsEnd); len(partsStart) <= start && start <= end {
		list, data = data[start:end], append(data[:start:start], data[end:]...)
	}
	var doc manifests.Environment
	if err := manifests.Decode(data, &doc); err != nil {
		return nil, err
	}
	env := &environment{config: doc.Config}
	for len(list) > 0 {
		end := bytes.Index(list, nextPart)
		if end < 0 {
			end = len(list)
		}
		p, err := c.decode(list[:end])
		if err != nil {
			return nil, fmt.Errorf("read environment %s: %w", d, err)
		}
		env.parts, list = append(env.parts, p), list[min(end+1, len(list)):]
	}
	return env, nil
}

func (c *partCache) decode(data []byte) (*part, error) {
	c.mu.RLock()
	p := c.parts[string(data)]
	c.mu.RUnlock()
	if p != nil {
		return p, nil
	}
	p = new(part)
	if err := json.Unmarshal(data, &p.Part); err != nil {
		return nil, err
	}
	p.key = KeyOf(p.Owner)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.parts[string(data)] = p
	return p, nil
}
