package decide

import (
	"path/filepath"
	"strings"
	"testing"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/projecttest"
	"skillpkg/lockfile"
)

func TestWhatEachDirectoryGets(t *testing.T) {
	pdf := projecttest.Release("pdf", "1.0.0")
	inPlace := lockfile.Entry{Name: "pdf", Source: "./.claude/skills/pdf", Editable: true}
	for _, c := range []struct {
		entry         lockfile.Entry
		options, want string
	}{
		{pdf, "", ".claude:files .agents:files"},
		{pdf, `agents = ["codex"]`, ".agents:files"},
		{pdf, `agents = []`, ""},
		{pdf, "enabled = false\nagents = [\"claude\"]", ".claude:disabled"},
		{projecttest.Set("pdf"), "", ""},
		{inPlace, "enabled = false", ".claude:source .agents:disabled"},
	} {
		state := projecttest.State(t, "agents = [\"claude-code\", \"codex\"]\n[options.pdf]\n"+c.options, "", c.entry)
		dirs, err := Open(state, nil, state.Locked())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, dir := range dirs.Listed {
			want, wanted := dirs.wantIn(dir, check.Items(state, state.Locked())[0])
			name := filepath.Base(filepath.Dir(dir.Dir))
			switch {
			case want.InPlace:
				got = append(got, name+":source")
			case want.Disabled:
				got = append(got, name+":disabled")
			case wanted:
				got = append(got, name+":files")
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("with %q: got %q, want %q", c.options, got, c.want)
		}
	}
}
