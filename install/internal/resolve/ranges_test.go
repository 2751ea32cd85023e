package resolve

import (
	"testing"

	"skillpkg/install/internal/projecttest"
)

func TestARangeKeepsItsKindWhenItMoves(t *testing.T) {
	const source = "registry.example/acme/pdf"
	for listed, want := range map[string]string{"@^1": "@^2.1.0", "@~1.2": "@~2.1.0", "@1.2.3": "@2.1.0", ":1.2.3": "@2.1.0", "@>=1": "@>=1", "@^2": "@^2"} {
		state := projecttest.State(t, "[skills]\npdf = \""+source+listed+"\"\n", "")
		next := state.Apply(rangeEdits(state, projecttest.Lock(projecttest.Release("pdf", "2.1.0")))...)
		if got := next.Roots["pdf"].Target(); got != source+want {
			t.Errorf("%s becomes %s", listed, got)
		}
	}
}
