package agent

const (
	sharedDir     = ".agents/skills"
	sharedUserDir = "~/" + sharedDir

	xdg          = "${XDG_CONFIG_HOME:-~/.config}"
	claudeHome   = "${CLAUDE_CONFIG_DIR:-~/.claude}"
	grokHome     = "${GROK_HOME:-~/.grok}"
	hermesHome   = "${HERMES_HOME:-~/.hermes}"
	openClawHome = "${OPENCLAW_STATE_DIR:-~/.openclaw}"
	piHome       = "${PI_CODING_AGENT_DIR:-~/.pi/agent}"
	vibeHome     = "${VIBE_HOME:-~/.vibe}"
	astrBotHome  = "${ASTRBOT_ROOT:-~/.astrbot}"
)

// Table returns every known agent.
func Table() []Agent {
	return []Agent{
		{ID: "universal", Name: "Any agent that reads .agents/skills", ProjectDir: sharedDir, aliases: "agents", user: sharedUserDir},
		{ID: "claude-code", Name: "Claude Code", ProjectDir: ".claude/skills", aliases: "claude",
			user: claudeHome + "/skills", signs: "./.claude ./CLAUDE.md " + claudeHome},
		{ID: "codex", Name: "Codex", ProjectDir: sharedDir, aliases: "codex-cli openai-codex",
			user: sharedUserDir, signs: "./.codex ${CODEX_HOME:-~/.codex} /etc/codex"},
		{ID: "cursor", Name: "Cursor", ProjectDir: sharedDir, projectReads: ".cursor/skills",
			user: "~/.cursor/skills", userReads: sharedUserDir, signs: "./.cursor ~/.cursor"},
		{ID: "github-copilot", Name: "GitHub Copilot", ProjectDir: sharedDir, aliases: "copilot", projectReads: ".github/skills",
			user: "~/.copilot/skills", userReads: sharedUserDir, signs: "./.github/skills ~/.copilot"},
		{ID: "gemini-cli", Name: "Gemini CLI", ProjectDir: sharedDir, aliases: "gemini", projectReads: ".gemini/skills",
			user: "~/.gemini/skills", userReads: sharedUserDir, signs: "./.gemini ~/.gemini"},
		{ID: "opencode", Name: "OpenCode", ProjectDir: sharedDir, projectReads: ".opencode/skills",
			user: xdg + "/opencode/skills", userReads: sharedUserDir, signs: "./.opencode " + xdg + "/opencode"},
		// Authors keep their sources in skills/, so it is read but never written.
		// With a state directory of its own, OpenClaw ignores ~/.agents/skills.
		{ID: "openclaw", Name: "OpenClaw", ProjectDir: sharedDir, aliases: "clawdbot moltbot", projectReads: "skills " + sharedDir,
			user: openClawHome + "/skills", userReads: sharedUserDir + " " + openClawHome + "/skills",
			isolatedBy: "OPENCLAW_STATE_DIR", signs: openClawHome + " ~/.clawdbot ~/.moltbot"},

		{ID: astrBotID, Name: "AstrBot", ProjectDir: "data/skills", signs: "./data/skills " + astrBotHome,
			isRoot: isAstrBot, locate: locateAstrBot},
		{ID: moFoxID, Name: "Neo-MoFox", ProjectDir: moFoxDefaultPath, aliases: "mofox", isRoot: isMoFox, locate: locateMoFox},
		{ID: qwenPawID, Name: "QwenPaw", ProjectDir: "skills", aliases: "copaw",
			signs:  "${QWENPAW_WORKING_DIR:-~/.qwenpaw} ${COPAW_WORKING_DIR:-~/.copaw}",
			isRoot: isQwenPaw, locate: locateQwenPaw},

		{ID: "amp", Name: "Amp", ProjectDir: sharedDir, user: xdg + "/agents/skills", signs: xdg + "/amp"},
		{ID: "antigravity", Name: "Antigravity", ProjectDir: sharedDir, user: "~/.gemini/antigravity/skills", signs: "~/.gemini/antigravity"},
		{ID: "antigravity-cli", Name: "Antigravity CLI", ProjectDir: sharedDir,
			user: "~/.gemini/antigravity-cli/skills", signs: "~/.gemini/antigravity-cli"},
		{ID: "antigravity2.0", Name: "Antigravity 2.0", ProjectDir: sharedDir, user: "~/.gemini/config/skills"},
		selfContained("augment", "Augment", ".augment", "~/.augment"),
		{ID: "cline", Name: "Cline", ProjectDir: sharedDir, projectReads: ".cline/skills", user: sharedUserDir, signs: "~/.cline"},
		selfContained("continue", "Continue", ".continue", "~/.continue"),
		selfContained("devin", "Devin", ".devin", xdg+"/devin"),
		{ID: "droid", Name: "Droid", ProjectDir: sharedDir, aliases: "factory", projectReads: ".factory/skills",
			user: "~/.factory/skills", signs: "~/.factory"},
		selfContained("goose", "Goose", ".goose", xdg+"/goose").sharing(),
		selfContained("grok", "Grok", ".grok", grokHome),
		selfContained("hermes-agent", "Hermes", ".hermes", hermesHome),
		selfContained("junie", "Junie", ".junie", "~/.junie"),
		{ID: "kilo", Name: "Kilo", ProjectDir: sharedDir, aliases: "kilocode", projectReads: ".kilocode/skills",
			user: "~/.kilo/skills", userReads: "~/.kilocode/skills", signs: "~/.kilo ~/.kilocode"},
		{ID: "kimi-code-cli", Name: "Kimi", ProjectDir: sharedDir, aliases: "kimi-cli",
			user: sharedUserDir, userReads: "~/.config/agents/skills", signs: "~/.kimi-code ~/.kimi"},
		selfContained("kiro-cli", "Kiro", ".kiro", "~/.kiro"),
		selfContained("mistral-vibe", "Mistral Vibe", ".vibe", vibeHome),
		selfContained("openhands", "OpenHands", ".openhands", "~/.openhands"),
		{ID: "pi", Name: "Pi", ProjectDir: sharedDir, projectReads: ".pi/skills",
			user: piHome + "/skills", userReads: sharedUserDir, signs: piHome},
		selfContained("qwen-code", "Qwen Code", ".qwen", "~/.qwen"),
		{ID: "replit", Name: "Replit", ProjectDir: sharedDir, user: xdg + "/agents/skills", signs: "./.replit"},
		selfContained("roo", "Roo Code", ".roo", "~/.roo"),
		selfContained("trae", "Trae", ".trae", "~/.trae").sharing(),
		{ID: "warp", Name: "Warp", ProjectDir: sharedDir, user: sharedUserDir, signs: "~/.warp"},
		selfContained("windsurf", "Windsurf", ".windsurf", "~/.codeium/windsurf").sharing(),
		{ID: "zed", Name: "Zed", ProjectDir: sharedDir, user: sharedUserDir,
			signs: xdg + "/zed ${APPDATA:-}/Zed ${FLATPAK_XDG_CONFIG_HOME:-}/zed"},
	}
}

// selfContained describes an agent with one folder in a project and one for
// the user, each a sign of it and each holding skills/.
func selfContained(id, name, project, home string) Agent {
	return Agent{ID: id, Name: name, ProjectDir: project + "/skills", user: home + "/skills", signs: "./" + project + " " + home}
}

func (a Agent) sharing() Agent {
	a.projectReads = sharedDir
	return a
}
