package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	"skillpkg/install/internal/projecttest"
	"skillpkg/install/internal/resolve"
	"skillpkg/lockfile"
)

func TestWhetherALockFits(t *testing.T) {
	const pdf = "[skills]\npdf = \"registry.example/acme/pdf@^1\"\n"
	release := projecttest.Release
	for _, c := range []struct {
		manifest string
		lock     []lockfile.Entry
		want     string
	}{
		{pdf, []lockfile.Entry{release("pdf", "1.2.0")}, "<nil>"},
		{pdf, []lockfile.Entry{release("pdf", "1.0.0", "ocr@^2"), release("ocr", "2.1.0", "pdf")}, "<nil>"},
		{pdf, nil, "the manifest requires pdf, which is not locked"},
		{pdf, []lockfile.Entry{release("pdf", "2.0.0")}, "requires pdf ^1, and the lock has 2.0.0"},
		{pdf, []lockfile.Entry{release("pdf", "1.0.0", "ocr@^2"), release("ocr", "1.0.0")}, "pdf requires ocr ^2"},
		{pdf, []lockfile.Entry{release("pdf", "1.0.0"), release("ocr", "1.0.0")}, "nothing requires ocr any more"},
		{pdf, []lockfile.Entry{release("pdf", "1.0.0", "other.example/new/ocr@^1")}, "other.example/new is new to this project"},
		{strings.Replace(pdf, "acme", "fork", 1), []lockfile.Entry{release("pdf", "1.0.0")}, "takes pdf from registry.example/fork/pdf"},
		{pdf + "[options.pdf]\npatch = \"sha256:" + strings.Repeat("1", 64) + "\"\n", []lockfile.Entry{release("pdf", "1.0.0")}, "adapts pdf otherwise"},
		{"[skills]\npdf = \"^1\"\n", []lockfile.Entry{release("pdf", "1.0.0")}, "does not say in full where pdf comes from"},
	} {
		if got := fmt.Sprint(resolve.Fits(projecttest.State(t, c.manifest, "", c.lock...))); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
