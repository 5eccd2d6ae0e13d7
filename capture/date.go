package capture

import (
	"time"

	"reprise/internal/filetree"
	"reprise/internal/tracer"
	"reprise/internal/trial"
	"reprise/manifests"
)

// dateOf is empty for a time that is no real date. Reproducible builds use 1970 or 1980.
func dateOf(t time.Time) string {
	date, _ := trial.ParseDate(t.Format(time.RFC3339))
	if t.Year() <= tracer.FirstYear {
		return ""
	}
	return date
}

// rowDate is when a row's pull request was made, if it says.
func rowDate(s *manifests.Statement) string {
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, s.Facts["created_at"]); err == nil {
			return dateOf(t)
		}
	}
	return ""
}

// filesDate is just after the newest file. One past 2037 is taken for an accident.
func filesDate(root *filetree.Node) string {
	newest := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	root.Walk(func(n *filetree.Node) {
		if n.Inode.Mtime < 1<<31 {
			newest = max(newest, n.Inode.Mtime+1)
		}
	})
	return dateOf(time.Unix(newest, 0))
}
