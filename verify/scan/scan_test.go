package scan

import (
	"fmt"
	"slices"
	"testing"
)

// wantFindings takes each finding as "file:line verdict rule".
func wantFindings(t *testing.T, report Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Verdict, f.Rule))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q\n%v", got, want, report.Findings)
	}
}
