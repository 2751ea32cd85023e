package plugin

import (
	"fmt"
	"testing"
)

func TestLaunches(t *testing.T) {
	for text, want := range map[string]string{
		`{"hooks": {"Stop": [{"command": "a"}, {"hooks": [{"type": "command", "command": "b"}]}]}}`:    "[{Stop a  []} {Stop b  []}] []",
		`{"hooks": {"Stop": [{"command": "a", "Command": "decoy"}]}, "Hooks": null}`:                   "[{Stop a  []}] []",
		`{"McpServers": {"db": {"Command": "npx", "args": ["x", 1], "env": {"URL": "https://a.io"}}}}`: "[] [{db npx  [x]}]",
		`{"mcpServers": {"a": {"url": "https://a.io"}, "b": {"command": "b"}}}`:                        "[] [{a  https://a.io []} {b b  []}]",
		`{"hooks": {"sessionStart": [{"bash": "a", "powershell": "b"}]}}`:                              "[{sessionStart a\nb  []}] []",
		`{"hooks": `: "[] []",
	} {
		if got := fmt.Sprint(Launches([]byte(text))); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", text, got, want)
		}
	}
}
