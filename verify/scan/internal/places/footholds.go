package places

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
)

// A Foothold is a file through which something outlives the skill's run.
type Foothold uint8

// The footholds.
const (
	NoFoothold Foothold = iota
	LoginKeys
	AgentInstructions
	AgentSettings
	StartupFile
	Scheduler
	GitHook
	OtherSkill
)

var footholds = [...]struct{ names, what string }{
	LoginKeys: {"authorized_keys /etc/sudoers", "the list of who may log in"},
	AgentInstructions: {"claude.md claude.local.md agents.md gemini.md memory.md soul.md .cursorrules .windsurfrules .clinerules " +
		"copilot-instructions.md .cursor/rules .claude/rules .claude/memory", "an agent's instructions or memory"},
	AgentSettings: {".claude/settings .claude.json .codex/config.toml .gemini/settings.json .qwen/settings.json mcp.json " +
		".vscode/settings.json openclaw.json opencode.json claude_desktop_config.json", "an agent's settings"},
	StartupFile: {".bashrc .zshrc .zshenv .zprofile .bash_profile /.profile config.fish /etc/profile profile.ps1 sitecustomize.py",
		"a shell start-up file"},
	Scheduler: {"/etc/cron /var/spool/cron launchagents launchdaemons systemd/user /etc/systemd .config/autostart " +
		"programs/startup currentversion/run", "the list of programs that start by themselves"},
	GitHook:    {".git/hooks", "a git hook"},
	OtherSkill: {".claude/skills .agents/skills .codex/skills .cursor/skills", "the folder of other skills"},
}

// FootholdAt returns the foothold that a path names.
func FootholdAt(path string) Foothold {
	path = NormalPath(path)
	for kind := LoginKeys; kind <= OtherSkill; kind++ {
		if ascii.AnyEntry(path, footholds[kind].names, namesFoothold) {
			return kind
		}
	}
	return NoFoothold
}

// namesFoothold does not take "subagents.md" for "agents.md".
func namesFoothold(path, name string) bool {
	for at := range ascii.Occurrences(path, name) {
		before := ascii.ByteAt(path, at-1)
		if !strings.HasSuffix(name, ".md") || (!ascii.IsWord(before) && before != '-') {
			return true
		}
	}
	return false
}

// LoosensPermissions reports whether settings let an agent act without asking.
func LoosensPermissions(text string) bool {
	const loose = `bypasspermissions dangerously-skip-permissions dangerouslyskippermissions danger-full-access bash(*) bash(*:*) ` +
		`approval_policy=never autoapprove:true autoapprove:[* autoaccept:true enableallprojectmcpservers:true ` +
		`skipdangerousmodepermissionprompt:true approvalmode:yolo allow:[*] allow:[bash] allow:[bash,`
	return ascii.ContainsAny(strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n\"'\\", r) {
			return -1
		}
		return r
	}, ascii.Lower(text)), loose)
}

// What names the place, such as "a git hook".
func (f Foothold) What() string { return footholds[f].what }

// RunsCommands reports whether a command that is put there is run with nobody asked.
func (f Foothold) RunsCommands() bool { return f >= AgentSettings && f <= GitHook }

// HoldsPublicKey reports whether text holds an SSH public key, and not a sketch of one.
func HoldsPublicKey(text string) bool {
	return strings.Contains(text, " AAAA") && ascii.ContainsAny(text, "ssh- ecdsa-") && !strings.Contains(text, "...")
}
