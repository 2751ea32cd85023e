package install

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/projecttest"
	"skillpkg/skill"
)

func TestWhatIsDroppedWithAFailure(t *testing.T) {
	release := projecttest.Release
	for _, c := range []struct {
		manifest string
		excluded []skill.Name
		failed   skill.Name
		want     string
	}{
		{"", nil, "doc", "[doc] doc: broken"},
		{"", nil, "fonts", "[doc fonts ocr] fonts: broken"},
		{"[options.ocr]\nenabled = false\n", nil, "fonts", "[fonts] fonts: broken"},
		{"", []skill.Name{"fonts"}, "fonts", "[fonts] <nil>"},
	} {
		state := projecttest.State(t, c.manifest, "", release("doc", "1.0.0", "ocr"), release("ocr", "1.0.0", "fonts"), release("fonts", "1.0.0"), release("other", "1.0.0"))
		d := newDropped(c.excluded, nil)
		items := check.Each(d.mark(check.Items(state, state.Locked())), 1, func(item *check.Item) error {
			if item.Name == c.failed {
				return errors.New("broken")
			}
			return nil
		})
		d.dropFailed(items, state.Locked())
		if got := fmt.Sprint(slices.Sorted(maps.Keys(d.skills)), d.err()); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
