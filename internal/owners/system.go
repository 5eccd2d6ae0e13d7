package owners

import (
	"strings"

	"reprise/manifests"
)

// dpkg reads /var/lib/dpkg. A package's files are listed in info/NAME.list, or
// in info/NAME:ARCH.list when it can be installed for several architectures.
func (s *splitter) dpkg() {
	info := s.root.Stat("var/lib/dpkg/info")
	if !info.IsDir() {
		return
	}
	packages := map[string]manifests.Owner{}
	for paragraph := range strings.SplitSeq(string(s.read(info.Stat("../status"))), "\n\n") {
		f := fields(paragraph)
		o := manifests.Owner{Kind: manifests.Dpkg, Name: f["Package"], Version: f["Version"]}
		packages[o.Name], packages[o.Name+":"+f["Architecture"]] = o, o
	}
	for _, record := range info.Sorted() {
		dot := strings.LastIndexByte(record.Name, '.')
		o := packages[record.Name[:max(dot, 0)]]
		s.claim(record, o)
		if strings.HasSuffix(record.Name, ".list") {
			s.dpkgList(strings.Split(string(s.read(record)), "\n"), o)
		}
	}
}

// dpkgList claims a package's paths, less the folders that only lead to others.
// With a merged /usr, /bin and /lib are links, and they must not come and go
// with whichever package happened to list them last.
func (s *splitter) dpkgList(paths []string, o manifests.Owner) {
	parents := map[string]bool{}
	for _, p := range paths {
		parents[p[:max(strings.LastIndexByte(p, '/'), 0)]] = true
	}
	for _, p := range paths {
		if !parents[p] {
			s.claim(s.root.Lstat(p), o)
		}
	}
}

// apk reads Alpine's database, where an F line names a folder and the R lines
// after it name that folder's files.
func (s *splitter) apk() {
	for paragraph := range strings.SplitSeq(string(s.read(s.root.Stat("lib/apk/db/installed"))), "\n\n") {
		f := fields(paragraph)
		o := manifests.Owner{Kind: manifests.Apk, Name: f["P"], Version: f["V"]}
		dir := ""
		for line := range strings.SplitSeq(paragraph, "\n") {
			if folder, ok := strings.CutPrefix(line, "F:"); ok {
				dir = folder
			} else if file, ok := strings.CutPrefix(line, "R:"); ok {
				s.claim(s.root.Lstat(dir+"/"+file), o)
			}
		}
	}
}
