package cli

import (
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/lockfile"
	"skillpkg/verify/scan"
)

// A power is one kind of thing that a skill can do. Its text is empty if it cannot.
type power struct{ label, text string }

// powersOf is the one list of the kinds. Reaching words those that reach beyond the skill.
func (a *app) powersOf(can scan.Capabilities, reaching func([]string) string) []power {
	can = can.RareFirst()
	powers := []power{
		{"scripts", a.listed(can.Scripts)},
		{"programs", a.listed(can.Programs)},
		{"packages", a.listed(can.Packages)},
		{"hosts", reaching(can.Hosts)},
	}
	if len(can.UnknownHosts) > 0 {
		powers = append(powers, power{"network", "an address that cannot be told, in " + a.listed(can.UnknownHosts)})
	}
	powers = append(powers, power{"variables", reaching(can.Env)}, power{"tools", reaching(can.AllowedTools)})
	for _, hook := range can.Hooks {
		powers = append(powers, power{"hook", hook})
	}
	return powers
}

func inFull(items []string) string { return strings.Join(items, ", ") }

func (a *app) printCapabilities(prefix string, can scan.Capabilities) {
	for _, power := range a.powersOf(can, inFull) {
		a.console.field(prefix+power.label, power.text)
	}
}

// withScriptsCounted is for a new skill, whose scripts' names tell a reader little.
func (a *app) withScriptsCounted(can scan.Capabilities) scan.Capabilities {
	const few = 2
	if len(can.Scripts) > few && !a.verbose {
		can.Scripts = []string{count(len(can.Scripts), "script")}
	}
	return can
}

// printTogether says who signed many added skills, and every kind of power among them.
func (a *app) printTogether(added []install.Change) {
	var all scan.Capabilities
	var signers, scripted []string
	scripts := 0
	for _, change := range added {
		name, can := string(change.Name), change.Gained
		if signer := change.New.Signer; signer != (lockfile.Signer{}) {
			signers = append(signers, signer.String())
		}
		if len(can.Scripts) > 0 {
			scripted = append(scripted, name)
			scripts += len(can.Scripts)
		}
		if len(can.UnknownHosts) > 0 {
			all.UnknownHosts = append(all.UnknownHosts, name)
		}
		for _, hook := range can.Hooks {
			all.Hooks = append(all.Hooks, about(name, hook))
		}
		all.Programs = distinct(all.Programs, can.Programs)
		all.Packages = distinct(all.Packages, can.Packages)
		all.Hosts = distinct(all.Hosts, can.Hosts)
		all.Env = distinct(all.Env, can.Env)
		all.AllowedTools = distinct(all.AllowedTools, can.AllowedTools)
	}
	if scripts > 0 {
		all.Scripts = []string{count(scripts, "script") + " in " + a.listed(scripted)}
	}
	if len(signers) == 0 && all.IsZero() {
		return
	}
	a.console.printf("Among these %d (--verbose shows each):", len(added))
	a.console.field("signed by", a.listed(distinct(signers)))
	for _, power := range a.powersOf(all, a.listed) {
		a.console.field(power.label, power.text)
	}
}

// distinct returns the items of all the lists, sorted and each once.
func distinct(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
