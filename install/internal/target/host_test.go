package target

import (
	"context"
	"maps"
	"os"
	"slices"
	"testing"

	"skillpkg/internal/agent"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A registerHost lists its skills in a file. Like QwenPaw, it leaves a skill
// switched off unless it is told that the skill is new.
type registerHost struct{ fixture }

type registerEntry struct {
	Enabled bool
	Key     string
}

type register map[skill.Name]registerEntry

func (f fixture) register() register {
	var read register
	f.load(f.path(registerName), &read)
	return read
}

func (r register) after(present []agent.Installed, removed []skill.Name) register {
	next := maps.Clone(r)
	for _, name := range removed {
		delete(next, name)
	}
	for _, installed := range present {
		if entry, listed := next[installed.Name]; !listed || installed.New {
			next[installed.Name] = registerEntry{Enabled: true, Key: entry.Key}
		}
	}
	return next
}

func (h registerHost) Pending(present []agent.Installed) (bool, error) {
	now := h.register()
	return !maps.Equal(now, now.after(present, nil)), nil
}

func (h registerHost) Begin(context.Context, func()) (agent.Session, error) { return h, nil }

func (h registerHost) WarningsAfter(written []agent.Installed, _ []skill.Name) (warnings []report.Note) {
	for _, installed := range written {
		warnings = append(warnings, report.Note{Skill: installed.Name})
	}
	return warnings
}

func (h registerHost) SettingsLostWith(_ []agent.Installed, removed []skill.Name) string {
	if slices.ContainsFunc(removed, func(name skill.Name) bool { return h.register()[name].Key != "" }) {
		return h.path(registerName)
	}
	return ""
}

func (h registerHost) Commit(present []agent.Installed, removed []skill.Name) ([]report.Note, error) {
	return nil, os.WriteFile(h.path(registerName), encode(h.register().after(present, removed)), 0o666)
}

func (registerHost) Close() {}

func TestHostLooksBetweenCrashAndInstall(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	arrives := func(w Want) {
		f.crash(command{set: wants{"pdf": w}}, moment{"tell host", 1})
		writeFiles(t, f.dir, files{registerName: `{"pdf": {"Enabled": false}}`})
		f.sync(command{})
		if !f.register()["pdf"].Enabled {
			t.Error("the skill stays switched off")
		}
	}
	leaves := func(w Want) {
		f.crash(command{set: wants{"pdf": w}}, moment{"tell host", 1})
		f.sync(command{})
		if _, listed := f.register()["pdf"]; listed {
			t.Error("the skill stays listed")
		}
	}
	arrives(want("pdf", 1))
	leaves(Want{})
	arrives(want("pdf", 1))
	writeFiles(t, f.path("skills/pdf"), files{"mine.txt": "mine"})
	leaves(disabled(want("pdf", 1)))
	arrives(want("pdf", 1))
}

func TestHostsSettingsAreSavedBeforeTheyAreDropped(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set("pdf", want("pdf", 1))
	settings := `{"pdf": {"Enabled": true, "Key": "secret"}}`
	writeFiles(t, f.dir, files{registerName: settings})
	f.set("pdf", Want{})
	f.expectArchived(files{"": settings})
}

func TestHostWarnsOnlyOfWhatIsWritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set("pdf", want("pdf", 1))
	if got := f.set("ocr", want("ocr", 1)).Warnings; len(got) != 1 || got[0].Skill != "ocr" {
		t.Errorf("the warnings are %v", got)
	}
}
