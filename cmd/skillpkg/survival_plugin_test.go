//go:build unix

package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// pluginPlaces are all that a plugin has for Claude Code, Copilot and Gemini CLI.
var pluginPlaces = []string{
	".claude/skills/kit", ".claude/skills/basics", ".agents/skills/notes", ".agents/skills/ocr",
	".claude/skills/.claude-plugin/marketplace.json", ".github/copilot/settings.json",
}

func (s site) pluginState(dir string) (state []string) {
	for _, place := range pluginPlaces {
		path := filepath.Join(dir, place)
		if filepath.Ext(place) == ".json" {
			state = append(state, textAt(path))
		} else {
			state = append(state, s.describe(path))
		}
	}
	return state
}

// The update changes a plugin and its hook, and brings a second plugin, so that the settings change too.
func TestPluginsSurviveKills(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	market, template := filepath.Join(s.root, "market"), s.freshPath()
	release := func(version, dependencies string) {
		s.put(market+"/kit/.claude-plugin/plugin.json", `{"name": "kit", "dependencies": [`+dependencies+`]}`)
		s.put(market+"/kit/hooks/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo `+version+`"}]}]}}`)
		s.put(market+"/kit/skills/notes/SKILL.md", "---\nname: notes\ndescription: Takes notes.\n---\n"+version)
	}
	s.put(market+"/basics/.claude-plugin/plugin.json", `{"name": "basics"}`)
	s.put(market+"/basics/skills/ocr/SKILL.md", "---\nname: ocr\ndescription: Reads.\n---\n")
	s.put(template+"/.github/copilot/settings.json", "{\n  // Mine.\n  \"model\": \"any\"\n}\n")
	s.put(template+"/skillpkg.toml", "")
	release("one", "")
	s.run(template, "install", market, "--plugin", "kit", "--allow-hooks", "kit", "--agent", "claude-code,github-copilot,gemini-cli")
	release("two", `"basics"`)

	for _, args := range [][]string{{"update", "--allow-hooks", "kit", "--allow-folder", market}, {"remove", "kit"}} {
		begin := func() (dir string, running child) {
			dir = s.freshPath()
			s.must(os.CopyFS(dir, os.DirFS(template)))
			running = s.start(dir, args...)
			running.await(func() bool { return standsAt(dir + "/.claude/.skillpkg/skills/stage") })
			return dir, running
		}
		finished, timed := begin()
		staged := time.Now()
		timed.expectExit(0)
		span, before, after := time.Since(staged), s.pluginState(template), s.pluginState(finished)
		if before[len(before)-1] == after[len(after)-1] {
			t.Fatalf("%s leaves the settings as they were", args[0])
		}

		random, kills, inside := rand.New(rand.NewPCG(5, 6)), killsOutOf(40), 0
		for round := range kills {
			dir, running := begin()
			time.Sleep(time.Duration(random.Float64() * float64(span)))
			// It may have ended by itself.
			_ = running.command.Process.Kill()
			if running.exitCode() > 0 {
				running.expectExit(0)
			}
			if len(s.leftovers(dir)) > 0 {
				inside++
			}
			for i, now := range s.pluginState(dir) {
				if now != before[i] && now != after[i] {
					t.Fatalf("%s, kill %d: %s is neither old nor new:\n%s", args[0], round, pluginPlaces[i], now)
				}
			}
			s.run(dir, "install", "--allow-folder", market)
			if now := s.pluginState(dir); !slices.Equal(now, before) && !slices.Equal(now, after) {
				t.Fatalf("%s, kill %d: the next install leaves %q", args[0], round, now)
			}
			s.run(dir, "verify")
		}
		t.Logf("%s: %d of %d kills landed inside the transaction", args[0], inside, kills)
	}
}
