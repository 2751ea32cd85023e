package target

import (
	"os"
	"reflect"
	"slices"
	"testing"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

const linkPath = ".claude/skills/pdf"

// takenOverLink starts from another tool's folder, to which the first directory links.
func takenOverLink(t *testing.T, content files) fixture {
	f := newFixture(t)
	writeFiles(t, f.path("skills/pdf"), content)
	check(t, os.MkdirAll(f.path(".claude/skills"), 0o777))
	f.link(linkPath, "../../skills/pdf")
	survey, commit, err := f.survey(t.Context(), command{set: wants{"pdf": want("pdf", 1)}})
	check(t, err)
	plan, err := survey.TakeOver(t.Context(), func(installed, wanted []skill.File) bool { return len(installed) == len(wanted) })
	check(t, err)
	_, err = plan.Apply(t.Context(), commit)
	check(t, err)
	return f
}

func (f fixture) inspectLink() Copy {
	inspector, err := NewInspector(f.Context(), f.path(".claude/skills"), fetched{}, nil, confine.To(f.dir))
	check(f.T, err)
	found, err := inspector.Inspect("pdf", want("pdf", 1))
	check(f.T, err)
	return found
}

func TestALinkThatWasTakenOverStandsForWhatItShows(t *testing.T) {
	t.Parallel()
	f := takenOverLink(t, version("pdf", 1))
	if found := f.inspectLink(); found.State != OK || found.Path != f.path(linkPath) {
		t.Errorf("it is %s at %s", found.State, found.Path)
	}
	writeFiles(t, f.path(linkPath), files{"mine.txt": "mine"})
	f.sync(command{})
	if found := f.inspectLink(); !reflect.DeepEqual(found.Edits, []Edit{{Added, "mine.txt"}}) || isFolder(f.path(linkPath)) {
		t.Errorf("the edits are %v", found.Edits)
	}
	_ = f.expectRefused(command{set: wants{"pdf": want("pdf", 2)}})

	check(t, os.Remove(f.path(linkPath, "mine.txt")))
	f.sync(command{locked: true})
	if !isFolder(f.path(linkPath)) {
		t.Error("the link stays, though it shows no edit")
	}
	f.expect(linkPath, version("pdf", 1))
	f.expectArchived()
}

func TestALinkSurvivesEveryCrash(t *testing.T) {
	t.Parallel()
	pristine, edited := version("pdf", 1), version("pdf", 1).withEdit("mine")
	merged := version("pdf", 2).withEdit("mine")
	for name, test := range map[string]struct {
		before, after files
		command, then command
	}{
		"update": {before: pristine, after: version("pdf", 2), command: command{set: wants{"pdf": want("pdf", 2)}}},
		"remove": {before: pristine, command: command{set: wants{"pdf": {}}}},
		"patch": {before: edited, after: merged, command: command{
			patch: "mine", set: wants{"pdf": {Tree: treeOf(merged), Absorbed: []skill.Sum{treeOf(edited)}}},
		}},
		"disable": {
			before: edited, after: edited,
			command: command{set: wants{"pdf": disabled(want("pdf", 1))}}, then: command{set: wants{"pdf": want("pdf", 1)}},
		},
	} {
		clean := &recorder{}
		_, err := takenOverLink(t, test.before).try(test.command, clean.hook)
		check(t, err)
		for _, when := range slices.Concat(clean.seen, []moment{{}}) {
			t.Run(name+"/"+when.String(), func(t *testing.T) {
				t.Parallel()
				f := takenOverLink(t, test.before)
				_, _ = f.try(test.command, (&recorder{failAt: when, crash: true}).hook)
				f.sync(test.command)
				f.sync(test.then)
				f.expect(linkPath, test.after)
				f.expect("skills/pdf", test.after)
				if confine.Exists(f.path(linkPath)) != isFolder(f.path(linkPath)) {
					t.Error("the link stays")
				}
				f.expectSettled()
			})
		}
	}
}

func TestTheUsersOwnLink(t *testing.T) {
	t.Parallel()
	replaced := []Edit{{Replaced, "by a link or a file"}}
	for name, test := range map[string]struct {
		dir   string
		shows files
		edits []Edit
	}{
		"to an edited skill": {"fork", version("pdf", 1).withEdit("mine"), []Edit{{Added, "mine.txt"}}},
		"to the same skill":  {"fork", version("pdf", 1), replaced},
		"to no skill":        {"notes", files{"private.txt": "mine"}, replaced},
		"out of the project": {"../home/fork", version("pdf", 1).withEdit("mine"), replaced},
	} {
		f := newFixture(t)
		f.set("pdf", want("pdf", 1))
		writeFiles(t, f.path(test.dir), test.shows)
		check(t, os.RemoveAll(f.path(linkPath)))
		f.link(linkPath, f.path(test.dir))
		f.sync(command{})
		refusal := f.expectRefused(command{set: wants{"pdf": want("pdf", 2)}})
		if found := f.inspectLink(); !slices.Equal(found.Edits, test.edits) || !slices.Equal(refusal.Edits, test.edits) {
			t.Errorf("%s: the edits are %v, and the refusal's %v", name, found.Edits, refusal.Edits)
		}
		f.sync(command{force: []skill.Name{"pdf"}})
		f.expect(linkPath, version("pdf", 1))
		f.expect(test.dir, test.shows)
	}
}
