package capture

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"reprise/internal/dataset"
	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

// recallAll is recall for Options.Reuse. It gathers what every suite that was captured here has of the rows.
func (c *capturer) recallAll(rows []dataset.Row) error {
	var old manifests.Suite
	if _, err := c.claim.Current(manifests.FormatSuite, &old); err != nil {
		return err
	} else if old.Salt != "" {
		return fmt.Errorf("%q: %w: it keeps the salt of a commitment", c.opts.Name, store.ErrInUse)
	}
	c.elsewhere = map[string][]*manifests.Instance{}
	take := func(suite *manifests.Suite) {
		for i := range rows {
			if in := suite.Find(rows[i].ID); in != nil {
				c.elsewhere[in.ID] = append(c.elsewhere[in.ID], new(*in))
			}
		}
	}
	take(&old)
	entries, _ := c.store.Entries() // what cannot be read is done again
	for _, e := range entries {
		if suite := new(manifests.Suite); e.Kind == manifests.FormatSuite && e.Received == nil && e.Name != c.opts.Name && c.store.Load(e.Manifest, suite) == nil {
			take(suite)
		}
	}
	return nil
}

// earlier lists the captures of an instance whose label and recording may be kept, the best first. Some are nil.
func (c *capturer) earlier(id string) []*manifests.Instance {
	return append([]*manifests.Instance{c.journal[id], c.named.Find(id)}, c.elsewhere[id]...)
}

// knownImage is an environment, as the store remembers it of a reference.
type knownImage struct {
	Document, Digest        manifests.Digest
	Image                   manifests.Image
	Grader, Created, Newest string
}

// imageMemo returns the key of a row's image, and whether that is on this host, where it costs no request to look at it.
func imageMemo(row *dataset.Row) (key string, local bool) {
	reference := row.Image
	transport, rest, inFile := dataset.ImageFile(reference)
	if abs, err := filepath.Abs(rest); inFile && err == nil {
		reference = transport + ":" + abs
	}
	return fmt.Sprintf("image-1 %q %q", reference, row.Repository+row.Clone.Commit), inFile || transport == "docker-daemon"
}

func (c *capturer) rememberImage(row *dataset.Row, env *environment) {
	key, _ := imageMemo(row)
	c.store.Remember(key, env.document, knownImage{env.document, env.digest, env.image, env.grader, env.created, env.newest})
	c.store.Remember(filesMemo(env.document), env.image.Config, true)
}

// filesMemo lasts as long as the image's config, which is evicted with its files.
func filesMemo(document manifests.Digest) string { return "files-1 " + document.String() }

// hasFiles is for an environment that holds more than its image. The config says nothing of the rest, since others share it.
func (c *capturer) hasFiles(document manifests.Digest) bool {
	var env manifests.Environment
	if c.store.Load(document, &env) != nil {
		return false
	}
	entries, err := nix.Tree(c.store, &env)
	return err == nil && !slices.ContainsFunc(entries, func(e manifests.Entry) bool {
		return e.Type == manifests.File && c.store.Verify(e.Object, e.Size) != nil
	})
}

var errUnknown = errors.New("its image has not been captured before")

// sameAs returns an earlier capture that has all that was pinned of an instance, or nil.
func (c *capturer) sameAs(in *manifests.Instance) *manifests.Instance {
	for _, old := range c.earlier(in.ID) {
		if old == nil || old.Environment != in.Environment || old.Statement != in.Statement || old.Pin.Date != in.Pin.Date || old.Pin.Lowest != in.Pin.Lowest {
			continue
		}
		inputs := maps.Clone(old.Inputs)
		if maps.Copy(inputs, in.Inputs); maps.Equal(inputs, old.Inputs) {
			return old
		}
	}
	return nil
}

func (c *capturer) recallEvicted(in *manifests.Instance) (*manifests.Instance, error) {
	old := c.sameAs(in)
	if old == nil {
		return nil, errUnknown
	}
	old.Evicted = true
	return old, nil
}

// recallImage returns what a row's image was when it was last captured, or nil if that is not to be reused.
func (c *capturer) recallImage(row *dataset.Row) (env *environment, local bool) {
	var k knownImage
	key, local := imageMemo(row)
	if !c.opts.Reuse || c.opts.Force || !c.store.Recall(key, &k) {
		return nil, local
	}
	env = &environment{document: k.Document, digest: k.Digest, image: k.Image, grader: k.Grader, created: k.Created, newest: k.Newest}
	_, err := c.store.Size(k.Image.Config)
	env.evicted = err != nil || !c.store.Recall(filesMemo(k.Document), new(bool)) || row.Clone.Commit != "" && !c.hasFiles(k.Document)
	if _, err := c.store.Size(k.Document); err != nil || env.evicted && !c.opts.OnlyKnown {
		return nil, local
	}
	return env, local
}
