package main

import (
	"flag"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"reprise/internal/contamination"
	"reprise/internal/dataset"
	"reprise/internal/trial"
	"reprise/verify"
)

// A flag's value that is taken is not the one for "not given", and is read back from how it is shown.
func FuzzFlagValues(f *testing.F) {
	for _, text := range []string{"4G", "1.5 GiB", "12", "90s", "2023-10", "2021-06-01T12:00:00+02:00", "model_patch=a.b,instance_id=id", "yes"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, pair := range [][2]flag.Value{
			{new(byteSize), new(byteSize)}, {new(positive), new(positive)}, {new(contamination.Cutoff), new(contamination.Cutoff)}, {new(dataset.Keys), new(dataset.Keys)},
		} {
			if v, again := pair[0], pair[1]; v.Set(text) == nil && (v.String() == again.String() || again.Set(v.String()) != nil || again.String() != v.String()) {
				t.Errorf("the %T %q is read back as %q", v, v, again)
			}
		}
		if date, err := trial.ParseDate(text); err == nil {
			if again, err := trial.ParseDate(date); again != date {
				t.Errorf("the date %q is read back as %q, %v", date, again, err)
			}
		}
		if b := (verify.Budget{}); parseBudget(text, &b) == nil && (b.Replays > 0) == (b.Time > 0) {
			t.Errorf("the budget is %+v", b)
		}
	})
}

// An official command line is refused as a mistake of usage, or gives back only words that it has.
func FuzzOfficialArguments(f *testing.F) {
	f.Add("-d D --pred=P -id R -i a b --max_workers -1 --modal n -j2 -- E")
	f.Fuzz(func(t *testing.T, line string) {
		cmd := new(cobra.Command)
		new(app).addEvalFlags(cmd, new(evalFlags))
		cmd.InitDefaultHelpFlag() // as cobra does before it runs a command
		others, err := parseOfficial(cmd.Flags(), strings.Split(line, " "))
		if err != nil && !is[usageError](err) {
			t.Errorf("%v is no mistake of usage", err)
		}
		for _, word := range others {
			if !strings.Contains(" "+line+" ", " "+word+" ") {
				t.Errorf("%q was not given", word)
			}
		}
	})
}

func FuzzSafeText(f *testing.F) {
	f.Add("a\x1b[2J\u202e\xff\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got := safe(text); !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("a terminal gets %q", got)
		}
	})
}
