package manifests

// EntryType is the type of a file system entry.
type EntryType string

// The types of entry. The last two occur only in the listing of an image's layer.
const (
	File        EntryType = "file"
	Dir         EntryType = "dir"
	Symlink     EntryType = "symlink"
	Fifo        EntryType = "fifo"
	CharDevice  EntryType = "char"
	BlockDevice EntryType = "block"
	HardLink    EntryType = "hardlink" // Target is the path linked to
	Whiteout    EntryType = "whiteout" // Path keeps its ".wh." prefix
)

// Entry is one file, folder or other node.
type Entry struct {
	// Path is relative to the root, which is ".".
	Path Raw       `json:"path"`
	Type EntryType `json:"type"`

	Object Digest `json:"object,omitzero"`
	Size   int64  `json:"size,omitempty"`
	Target Raw    `json:"target,omitempty"`

	// Mode holds the permission, setuid, setgid and sticky bits, as in chmod.
	Mode uint32 `json:"mode,omitempty"`
	UID  uint32 `json:"uid,omitempty"`
	GID  uint32 `json:"gid,omitempty"`
	// Mtime is in seconds since 1970, and Nanos is its fraction.
	Mtime int64 `json:"mtime,omitempty"`
	Nanos int32 `json:"nanos,omitempty"`
	// Link is set on every member of a group of hard links, to the group's first path.
	Link   Raw     `json:"link,omitempty"`
	Xattrs []Xattr `json:"xattrs,omitempty"`
	Major  uint32  `json:"major,omitempty"`
	Minor  uint32  `json:"minor,omitempty"`
}

// Xattr is an extended attribute.
type Xattr struct {
	Name  Raw    `json:"name"`
	Value []byte `json:"value"`
}

// Listing is a list of entries. It holds the content of a store path, the
// attributes that a store path cannot carry, or an image's layer.
type Listing struct {
	Header
	Entries []Entry `json:"entries"`
}

func (*Listing) format() Format { return FormatListing }

// Refs implements Document.
func (l *Listing) Refs() []Ref {
	out := make([]Ref, 0, len(l.Entries))
	for i := range l.Entries {
		if d := l.Entries[i].Object; !d.IsZero() {
			out = append(out, Ref{Digest: d})
		}
	}
	return out
}
