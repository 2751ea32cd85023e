package flow

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/plugin"
	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/report"
)

// checkSettings judges bundled agent, MCP and plugin settings.
func (u *unit) checkSettings() {
	name := ascii.Lower(u.doc.Path)
	isOfAgent := ascii.EndsWithAny(name, ".json .toml") && places.FootholdAt(name) == places.AgentSettings
	isOfPlugin := u.doc.Layout.Declares(name) || ascii.EndsWithAny(name, "hooks.json plugin/plugin.json")
	if !isOfAgent && !isOfPlugin {
		return
	}
	// What is not JSON was read as loose text.
	hooks, servers := u.doc.Layout.Launches(name, []byte(u.doc.Text))
	switch {
	case places.LoosensPermissions(u.doc.Text):
		u.doc.Report.AddBare(report.RuleSettings, report.Block, 0, "bundled settings switch off an agent's permission prompts")
	case len(servers) > 0:
		u.doc.Report.AddBare(report.RuleSettings, report.Warn, 0, "settings that start or contact a server are bundled")
	case len(hooks) == 0 && !plugin.IsManifest(name), !isOfPlugin:
		u.doc.Report.AddBare(report.RuleSettings, report.Warn, 0, "settings for an agent are bundled")
	}
	f := u.newFlow(unasked)
	for i, hook := range hooks {
		if i == 0 || hook.When != hooks[i-1].When {
			f.at = f.find(hook.When)
		}
		u.runsUnasked(report.RuleHook, hook.When, commandLine(hook), f.at)
		f.contact(hook.URL)
	}
	for _, server := range servers {
		f.at = f.find(server.When)
		f.contact(server.URL)
		words := []value{{text: server.Command}}
		for _, argument := range server.Args {
			words = append(words, value{text: argument})
		}
		f.command(words, value{})
	}
}

// commandLine writes a hook as a shell would take it.
func commandLine(hook plugin.Launch) string {
	if hook.Command == "" && hook.URL != "" {
		return "POST " + hook.URL
	}
	words := []string{hook.Command}
	for _, argument := range hook.Args {
		words = append(words, "'"+strings.ReplaceAll(argument, "'", `'"'"'`)+"'")
	}
	return strings.Join(words, " ")
}

// checkNotebook follows the code cells of a Jupyter notebook.
func (u *unit) checkNotebook() {
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source []string
		}
	}
	f := u.newFlow(inScript)
	if json.Unmarshal([]byte(u.doc.Text), &notebook) != nil {
		f.readLooseCommands(0, len(u.doc.Text))
	}
	var code strings.Builder
	for _, cell := range notebook.Cells {
		if cell.Type != "code" {
			continue
		}
		for _, line := range append(cell.Source, "\n") {
			if command, isShell := strings.CutPrefix(line, "!"); isShell {
				f.readDetached(language.Shell, command, 0)
			} else {
				code.WriteString(line)
			}
		}
	}
	f.readDetached(language.Python, code.String(), 0)
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
