package draft_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/projecttest"
	"skillpkg/skill"
)

// None of these wishes asks a source, so none is given.
func TestWhatAWishWrites(t *testing.T) {
	const manifest = "[skills]\noffice = \"registry.example/acme/office\"\ndoc = \"registry.example/acme/doc\"\n\n[options.office]\nenabled = false\n"
	type names = []skill.Name
	adapt := func(a draft.Adaptation) draft.Wish { return draft.Wish{Adapt: a} }
	for _, c := range []struct {
		wish draft.Wish
		want string
	}{
		{adapt(draft.Adaptation{Disable: names{"doc"}}), "[options.doc]\nenabled = false"},
		{adapt(draft.Adaptation{Enable: names{"pdf"}}), "[options.pdf]\nenabled = true"},
		{adapt(draft.Adaptation{Disable: names{"pdf"}}), manifest + "local:\n<nil>"},
		{adapt(draft.Adaptation{Enable: names{"office"}, Local: true}), manifest + "local:\n[options.office]\nenabled = true"},
		{adapt(draft.Adaptation{Keep: map[skill.Name][]string{"doc": {"a", "a"}}}), "keep = [\"a\"]"},
		{adapt(draft.Adaptation{DropKeep: map[skill.Name][]string{"doc": {"a"}}}), `doc: "a" is none of its keep patterns`},
		{draft.Wish{Remove: names{"doc"}}, "acme/office\"\n\n[options"},
		{draft.Wish{Remove: names{"pdf"}}, "pdf: the manifest does not name it: it is here because of office"},
		{draft.Wish{Update: names{"none"}}, "none: it is not a skill of this project"},
	} {
		state := projecttest.State(t, manifest, "", projecttest.Set("office", "pdf"), projecttest.Release("pdf", "1.0.0"), projecttest.Release("doc", "1.0.0"))
		result, err := draft.Run(t.Context(), state, nil, c.wish)
		next := state.Apply(result.Edits...)
		shared, sharedErr := next.ManifestFile()
		local, localErr := next.LocalFile()
		got := fmt.Sprintf("%slocal:\n%s%v", shared.New, local.New, errors.Join(append(result.Failures, err, sharedErr, localErr)...))
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v gives\n%s\nwithout\n%s", c.wish, got, c.want)
		}
	}
}
