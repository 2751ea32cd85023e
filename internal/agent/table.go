package agent

import (
	"slices"
	"sync"
)

const (
	sharedDir     = ".agents/skills"
	sharedUserDir = "~/" + sharedDir

	universalID  = "universal"
	claudeCodeID = "claude-code"
	copilotID    = "github-copilot"

	xdg          = "${XDG_CONFIG_HOME:-~/.config}"
	grokHome     = "${GROK_HOME:-~/.grok}"
	hermesHome   = "${HERMES_HOME:-~/.hermes}"
	openClawHome = "${OPENCLAW_STATE_DIR:-~/.openclaw}"
	vibeHome     = "${VIBE_HOME:-~/.vibe}"
)

// Table returns every known agent.
func Table() []Agent { return slices.Clone(sharedTable()) }

// sharedTable is for look-ups, of which there are some for each skill. It must not be changed.
var sharedTable = sync.OnceValue(newTable)

// newTable has a function for each agent that has been run. Of the others only the folders are known.
func newTable() []Agent {
	table := []Agent{
		{ID: universalID, Name: "Any agent that reads .agents/skills", ProjectDir: sharedDir, aliases: "agents", user: sharedUserDir,
			habits: habits{duplicates: firstWins}},
		claudeCode(),
		codex(),
		Agent{ID: "cursor", Name: "Cursor", ProjectDir: sharedDir, user: "~/.cursor/skills", signs: "./.cursor ~/.cursor"}.
			alsoReading("./.cursor/skills", sharedUserDir),
		copilot(),
		geminiCLI(),
		openCode(),
		// Authors keep their sources in skills/, so it is read but never written.
		// With a state directory of its own, OpenClaw ignores ~/.agents/skills.
		{ID: "openclaw", Name: "OpenClaw", ProjectDir: sharedDir, aliases: "clawdbot moltbot",
			user: openClawHome + "/skills", signs: openClawHome + " ~/.clawdbot ~/.moltbot",
			habits: habits{places: []place{
				{path: "./skills"}, {path: "./" + sharedDir}, {path: sharedUserDir, unless: "OPENCLAW_STATE_DIR"}, {path: openClawHome + "/skills"},
			}}},

		astrBotAgent(),
		moFoxAgent(),
		qwenPawAgent(),

		{ID: "amp", Name: "Amp", ProjectDir: sharedDir, user: xdg + "/agents/skills", signs: xdg + "/amp"},
		{ID: "antigravity", Name: "Antigravity", ProjectDir: sharedDir, user: "~/.gemini/antigravity/skills", signs: "~/.gemini/antigravity"},
		{ID: "antigravity-cli", Name: "Antigravity CLI", ProjectDir: sharedDir,
			user: "~/.gemini/antigravity-cli/skills", signs: "~/.gemini/antigravity-cli"},
		{ID: "antigravity2.0", Name: "Antigravity 2.0", ProjectDir: sharedDir, user: "~/.gemini/config/skills"},
		selfContained("augment", "Augment", ".augment", "~/.augment"),
		Agent{ID: "cline", Name: "Cline", ProjectDir: sharedDir, user: sharedUserDir, signs: "~/.cline"}.alsoReading("./.cline/skills"),
		selfContained("continue", "Continue", ".continue", "~/.continue"),
		selfContained("devin", "Devin", ".devin", xdg+"/devin"),
		Agent{ID: "droid", Name: "Droid", ProjectDir: sharedDir, aliases: "factory", user: "~/.factory/skills", signs: "~/.factory"}.
			alsoReading("./.factory/skills"),
		selfContained("goose", "Goose", ".goose", xdg+"/goose").alsoReading("./" + sharedDir),
		selfContained("grok", "Grok", ".grok", grokHome),
		selfContained("hermes-agent", "Hermes", ".hermes", hermesHome),
		selfContained("junie", "Junie", ".junie", "~/.junie"),
		Agent{ID: "kilo", Name: "Kilo", ProjectDir: sharedDir, aliases: "kilocode", user: "~/.kilo/skills", signs: "~/.kilo ~/.kilocode"}.
			alsoReading("./.kilocode/skills", "~/.kilocode/skills"),
		Agent{ID: "kimi-code-cli", Name: "Kimi", ProjectDir: sharedDir, aliases: "kimi-cli", user: sharedUserDir, signs: "~/.kimi-code ~/.kimi"}.
			alsoReading("~/.config/agents/skills"),
		selfContained("kiro-cli", "Kiro", ".kiro", "~/.kiro"),
		selfContained("mistral-vibe", "Mistral Vibe", ".vibe", vibeHome),
		selfContained("openhands", "OpenHands", ".openhands", "~/.openhands"),
		pi(),
		qwenCode(),
		{ID: "replit", Name: "Replit", ProjectDir: sharedDir, user: xdg + "/agents/skills", signs: "./.replit"},
		selfContained("roo", "Roo Code", ".roo", "~/.roo"),
		selfContained("trae", "Trae", ".trae", "~/.trae").alsoReading("./" + sharedDir),
		{ID: "warp", Name: "Warp", ProjectDir: sharedDir, user: sharedUserDir, signs: "~/.warp"},
		selfContained("windsurf", "Windsurf", ".windsurf", "~/.codeium/windsurf").alsoReading("./" + sharedDir),
		{ID: "zed", Name: "Zed", ProjectDir: sharedDir, user: sharedUserDir,
			signs: xdg + "/zed ${APPDATA:-}/Zed ${FLATPAK_XDG_CONFIG_HOME:-}/zed"},
	}
	for i, a := range table {
		if a.locate == nil && a.habits.places == nil {
			table[i] = a.alsoReading()
		}
		table[i].habits.layout.depth = max(a.habits.layout.depth, 1)
	}
	return table
}

// selfContained describes an agent with one folder in a project and one for
// the user, each a sign of it and each holding skills/.
func selfContained(id, name, project, home string) Agent {
	return Agent{ID: id, Name: name, ProjectDir: project + "/skills", user: home + "/skills", signs: "./" + project + " " + home}
}

// alsoReading gives an agent the two directories that are written for it, and
// those that it is reported to read besides.
func (a Agent) alsoReading(paths ...string) Agent {
	inProject := slices.DeleteFunc(places(paths...), func(p place) bool { return !p.inProject() })
	usersOwn := slices.DeleteFunc(places(paths...), place.inProject)
	a.habits.places = slices.Concat(places("./"+a.ProjectDir), inProject, places(a.user), usersOwn)
	return a
}
