package demo

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"reprise/internal/hostimage"
)

// release is one version of a plug-in.
type release struct{ version, code string }

// plugins are Debian packages, as the first image and the rebuilt one have them. The
// new calendar-fiscal takes a name that the repository uses.
var plugins = map[string][2]release{
	"calendar-fiscal":   {{"1.4", "fiscal_days_in() { echo 28; }"}, {"2.0", "days_in() { echo 28; }"}},
	"calendar-holidays": {{"3.0", "new_year() { echo 1 1; }"}, {"3.1", "new_year() { echo 01 01; }"}},
	"calendar-lunar":    {{"1.0", "lunar_month() { echo 29; }"}, {"1.1", "lunar_month() { echo 29.5; }"}},
	"calendar-weeks":    {{"2.1", "week_starts() { echo Sunday; }"}, {"2.2", "week_starts() { echo Monday; }"}},
}

// writeImage makes an image of this host's /bin/sh, the repository, and one release of each plug-in.
func writeImage(dir, name string, release int) error {
	files := hostimage.Files{}
	if err := files.AddProgram("/bin/sh", "/bin/sh"); err != nil {
		return err
	}
	if err := files.AddFS("/calendar", os.DirFS(filepath.Join(dir, "repository"))); err != nil {
		return err
	}
	var status []byte
	for _, plugin := range slices.Sorted(maps.Keys(plugins)) {
		r, path := plugins[plugin][release], "/usr/share/calendar/"+plugin+".sh"
		files[path] = hostimage.File{Data: fmt.Appendln(nil, r.code), Mode: 0o644}
		files["/var/lib/dpkg/info/"+plugin+".list"] = hostimage.File{Data: fmt.Appendln(nil, path), Mode: 0o644}
		status = fmt.Appendf(status, "Package: %s\nStatus: install ok installed\nVersion: %s\n\n", plugin, r.version)
	}
	files["/var/lib/dpkg/status"] = hostimage.File{Data: status, Mode: 0o644}
	return files.WriteLayout(filepath.Join(dir, name), v1.Config{})
}
