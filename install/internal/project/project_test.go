package project_test

import (
	"fmt"
	"testing"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/projecttest"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func TestWhichOptionsHold(t *testing.T) {
	const sets = "[skills]\noffice = \"1\"\nhome = \"1\"\n"
	for _, c := range []struct{ name, manifest, local, want string }{
		{"nothing is set", sets, "", "false []"},
		{"one of its sets is off", sets + "[options.office]\nenabled = false\n", "", "false []"},
		{"both are off", sets + "[options.office]\nenabled = false\n", "[options.home]\nenabled = false\n", "true []"},
		{"its own choice beats its sets'", sets + "[options.office]\nenabled = false\n[options.home]\nenabled = false\n[options.pdf]\nenabled = true\n", "", "false []"},
		{"a listed skill inherits nothing", sets + "pdf = \"1\"\n[options.office]\nenabled = false\n[options.home]\nenabled = false\n", "", "false []"},
		{"the person beats the project", sets + "[options.pdf]\nenabled = false\n", "[options.pdf]\nenabled = true\n", "false []"},
		{"one set is for every agent", sets + "[options.office]\nagents = [\"codex\"]\n", "", "false []"},
		{"it goes where either set goes", sets + "[options.office]\nagents = [\"codex\"]\n[options.home]\nagents = [\"cursor\"]\n", "", "false [cursor codex]"},
	} {
		state := projecttest.State(t, c.manifest, c.local, projecttest.Set("office", "pdf"), projecttest.Set("home", "pdf"), projecttest.Release("pdf", "1.0.0"))
		options := state.Choices(state.Locked())("pdf")
		if got := fmt.Sprint(options.Disabled(), options.Agents); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestEditsLeaveTheStateAlone(t *testing.T) {
	const manifest = "agents = [\"codex\"] # ours\n\n[skills]\npdf = \"./pdf\"\n\n[options.pdf]\nkeep = [\"a\"]\n"
	state := projecttest.State(t, manifest, "")
	before := fmt.Sprint(*state.Manifest, *state.Local, state.Roots)
	keep := func(pattern string) project.Edit {
		return project.OptionsEdit("pdf", func(options *lockfile.Options) { options.Keep[0] = pattern })
	}
	first := state.Apply(keep("b"), project.Edit{Change: func(d *project.Draft) { d.AddAgents([]string{"cursor", "codex"}) }})
	second := state.Apply(project.Edit{Change: func(d *project.Draft) {
		d.RemoveSkill("pdf")
		d.Forget("pdf")
	}})
	if after := fmt.Sprint(*state.Manifest, *state.Local, state.Roots); after != before {
		t.Errorf("the state was %s, and is %s", before, after)
	}
	for state, want := range map[*project.State]string{
		state:                  manifest,
		first:                  "agents = [\"codex\", \"cursor\"] # ours\n\n[skills]\npdf = \"./pdf\"\n\n[options.pdf]\nkeep = [\"b\"]\n",
		first.Apply(keep("c")): "agents = [\"codex\", \"cursor\"] # ours\n\n[skills]\npdf = \"./pdf\"\n\n[options.pdf]\nkeep = [\"c\"]\n",
		second:                 "agents = [\"codex\"] # ours\n\n[skills]\n",
	} {
		if file, err := state.ManifestFile(); string(file.New) != want || err != nil {
			t.Errorf("got %q, want %q: %v", file.New, want, err)
		}
	}
}

func TestWhatATypedReferenceMeans(t *testing.T) {
	const manifest = "[registries]\ndefault = \"registry.example/team\"\noss = \"quay.example/oss\"\n[skills]\npdf = \"github:acme/skills/pdf\"\ndoc = \"oss/doc@^1\"\n"
	state := projecttest.State(t, manifest, "", projecttest.Release("fonts", "1.0.0"))
	for typed, want := range map[string]skill.Source{
		"new":     "registry.example/team/new",
		"oss/new": "quay.example/oss/new",
		"doc@^2":  "quay.example/oss/doc",
		"pdf":     "git+https://github.com/acme/skills",
		"fonts":   "registry.example/acme/fonts",
	} {
		ref, _ := skill.ParseRef(typed)
		if got, err := state.Expand(ref); got.Source != want || err != nil {
			t.Errorf("%s comes from %s, not %s: %v", typed, got.Source, want, err)
		}
	}
}
