package grade

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"reprise/manifests"
)

// severity orders statuses from best to worst. An id that occurs more than
// once gets its worst, so that a namesake cannot hide a failure or a skip.
var severity = []manifests.TestStatus{manifests.Passed, manifests.XFail, manifests.Skipped, manifests.Errored, manifests.Failed}

func worse(a, b manifests.TestStatus) manifests.TestStatus {
	if slices.Index(severity, a) > slices.Index(severity, b) {
		return a
	}
	return b
}

// readReports reads the JUnit XML files that glob matched. One damaged file
// spoils them all, since it might have held a failure.
func readReports(glob string, reports [][]byte) (*results, *refusal) {
	if len(reports) == 0 {
		return nil, notRun("the test command wrote no file that matches %q", glob)
	}
	found := new(results)
	for i, report := range reports {
		if err := readReport(report, found); err != nil {
			return nil, notRun("JUnit report %d of %d is malformed: %.200s", i+1, len(reports), err)
		}
	}
	if found.empty() {
		return nil, notRun("the files that match %q have no test cases", glob)
	}
	return found, nil
}

// readReport adds every testcase element, however deep its suite is nested.
func readReport(report []byte, found *results) error {
	dec := xml.NewDecoder(bytes.NewReader(report))
	dec.CharsetReader = charsetReader
	var open []result // the testcase elements that have not ended
	hasRoot := false
	for {
		token, err := dec.Token()
		switch {
		case errors.Is(err, io.EOF) && hasRoot:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it has no XML element")
		case err != nil:
			return err
		}
		last := len(open) - 1
		switch e := token.(type) {
		case xml.StartElement:
			hasRoot = true
			if e.Name.Local == "testcase" {
				open = append(open, testCase(e))
			} else if last >= 0 {
				open[last].status = worse(open[last].status, childStatus(e))
			}
		case xml.EndElement:
			if e.Name.Local == "testcase" {
				c := open[last]
				found.set(c.id, worse(found.exact(c.id), c.status))
				open = open[:last]
			}
		}
	}
}

func testCase(e xml.StartElement) result {
	c := result{attribute(e, "name"), manifests.Passed}
	if class := attribute(e, "classname"); class != "" {
		c.id = class + "::" + c.id
	}
	// GoogleTest and CTest mark a disabled test by an attribute alone.
	switch strings.ToLower(attribute(e, "status")) {
	case "notrun", "disabled", "skipped":
		c.status = manifests.Skipped
	case "fail", "failed":
		c.status = manifests.Failed
	}
	return c
}

// childStatus is what an element inside a testcase says of it. Surefire's
// flakyFailure says nothing: that test passed when it was run again.
func childStatus(e xml.StartElement) manifests.TestStatus {
	switch e.Name.Local {
	case "failure":
		return manifests.Failed
	case "error":
		return manifests.Errored
	case "skipped":
		if attribute(e, "type") == "pytest.xfail" {
			return manifests.XFail
		}
		return manifests.Skipped
	}
	return manifests.Passed
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name == (xml.Name{Local: name}) {
			return a.Value
		}
	}
	return ""
}

// charsetReader knows the encodings that a runner declares under the C locale.
func charsetReader(name string, r io.Reader) (io.Reader, error) {
	switch strings.ToLower(name) {
	case "utf8", "ascii", "us-ascii":
		return r, nil
	case "iso-8859-1":
		return charmap.ISO8859_1.NewDecoder().Reader(r), nil
	}
	return nil, errors.New("write reports in UTF-8")
}
