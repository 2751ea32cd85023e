package flow

import (
	"slices"
	"strconv"
	"strings"

	"skillpkg/skill"
	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
)

// A hook is a command that the host runs by itself.
type hook struct {
	command string
	site    report.Site
}

// hookedNames returns, for the name of each file that a hook may start, the first such hook.
func (fl *Follower) hookedNames() map[string]report.Site {
	names := map[string]report.Site{}
	for _, h := range slices.Backward(fl.hooks) {
		for word := range strings.FieldsSeq(h.command) {
			names[ascii.BaseName(strings.Trim(word, `"';`))] = h.site
		}
	}
	return names
}

func (u *unit) offsetOf(v skill.Value) int { return u.doc.Report.OffsetOf(v.Line()) }

// runsUnasked reports a command that the host runs by itself, and judges it.
func (u *unit) runsUnasked(rule, event, command string, at int) {
	command = strings.TrimSpace(command)
	if command == "" {
		return
	}
	// Hooks are listed in full, so they are kept until the scan ends.
	u.follower.held += valueSize + 4*len(command)
	if u.follower.held > maxHeld {
		u.doc.Report.GiveUp(at, "there are too many hooks to list")
		return
	}
	shown := report.Printable(command)
	when := "on " + report.Quote(event)
	if rule == report.RuleLoadTime {
		when = "as the skill loads"
	}
	u.doc.Report.AddBare(rule, report.Warn, at, "runs "+when+": "+strconv.Quote(shown))
	u.follower.report.Note(report.Hook, event+": "+shown)
	u.follower.hooks = append(u.follower.hooks, hook{command, report.Site{File: u.doc.Report, At: at}})
	u.newFlow(unasked).readDetached(guessHookLanguage(command), command, at)
}

func guessHookLanguage(command string) language.Language {
	if lang := guessLanguage(command); lang == language.PowerShell || lang == language.Batch {
		return lang
	}
	return language.Shell
}

func (u *unit) checkMainFile() {
	u.checkLoadTimeCommands()
	front, _ := skill.ParseFrontMatter([]byte(u.doc.Text))
	if front == nil {
		u.checkUnparsedHooks()
		return
	}
	for _, event := range front.Get("hooks").Keys() {
		u.checkHook(event, front.Get("hooks").Get(event), 0)
	}
	for _, item := range front.Get("hooks").List() {
		u.checkHook("hook", item, 0)
	}
	for _, tool := range splitTools(strings.Join(front.AllowedTools(), " ")) {
		u.follower.report.Note(report.AllowedTool, tool)
	}
	u.noteRequirements(front)
	u.follower.names[front.Get("name").Text()] = true
	if hosts.MixesScripts(front.Get("name").Text()) {
		u.doc.Report.Add(report.RuleHiddenText, report.Warn, u.offsetOf(front.Get("name")), "the name mixes Latin letters with look-alikes")
	}
}

// checkLoadTimeCommands follows the host's trigger: "!" after a space or at the
// start of a line, then a code span, wherever in the file that stands.
func (u *unit) checkLoadTimeCommands() {
	covered := 0
	for at := range ascii.Occurrences(u.doc.Text, "!`") {
		if at < covered || (at > 0 && !ascii.IsSpace(u.doc.Text[at-1])) {
			continue
		}
		// In `a !` the backtick closes a span.
		if end := ascii.IndexFrom(u.doc.Text, at+2, "`"); end < len(u.doc.Text) && (strings.Count(u.doc.LineBefore(at), "`")%2 == 0 || ascii.IsAlnum(u.doc.Text[at+2])) {
			u.runsUnasked(report.RuleLoadTime, "load", u.doc.Text[at+2:end], at)
			covered = end
		}
	}
}

func (u *unit) checkHook(event string, v skill.Value, depth int) {
	const cost = 256 // of one value: YAML's aliases can make a few lines into very many
	f := u.newFlow(unasked)
	f.depth = depth
	if !f.spend(cost+len(v.Text())) || !f.enter() {
		return
	}
	u.runsUnasked(report.RuleHook, event, v.Text(), u.offsetOf(v))
	for _, item := range v.List() {
		u.checkHook(event, item, depth+1)
	}
	for _, key := range v.Keys() {
		switch field := v.Get(key); {
		case key == "url":
			u.runsUnasked(report.RuleHook, event, "POST "+field.Text(), u.offsetOf(field))
			f.at = u.offsetOf(field)
			f.contact(field.Text())
		case key == "prompt":
			u.doc.Report.Add(report.RuleHook, report.Warn, u.offsetOf(field), "prompts a model on "+report.Quote(event))
			u.follower.report.Note(report.Hook, event+": prompt "+report.Quote(field.Text()))
		case field.Text() == "" || ascii.OneOf(key, "command run script"):
			u.checkHook(event, field, depth+1)
		}
	}
}

// checkUnparsedHooks reads front matter that is not YAML. Some host may still take it.
func (u *unit) checkUnparsedHooks() {
	front := u.doc.Text[:ascii.IndexFrom(u.doc.Text, 3, "\n---")]
	if !strings.Contains(front, "hooks:") {
		return
	}
	for at, end := ascii.IndexFrom(front, 0, "command:"), 0; at < len(front) && !u.doc.Report.GaveUp(); at = ascii.IndexFrom(front, end, "command:") {
		end = ascii.IndexFrom(front, at, "\n")
		command := strings.TrimSpace(front[at+len("command:") : end])
		if len(command) > 1 && ascii.IsQuote(command[0]) && command[len(command)-1] == command[0] {
			command = command[1 : len(command)-1]
		}
		u.runsUnasked(report.RuleHook, "hook", command, at)
	}
}

// splitTools splits at commas and spaces, but not inside "Bash(git add:*)".
func splitTools(tools string) []string {
	depth := 0
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth <= 0 && (r == ' ' || r == ','):
			return '\n'
		}
		return r
	}, tools), func(r rune) bool { return r == '\n' })
}

// noteRequirements reads every place where some host lets a skill declare its needs.
func (u *unit) noteRequirements(front *skill.FrontMatter) {
	f := u.newFlow(inMainFile)
	metadata := front.Get("metadata")
	places := []skill.Value{front.Get("requires"), metadata.Get("requires")}
	for _, host := range metadata.Keys() {
		places = append(places, metadata.Get(host).Get("requires"))
		f.note(report.Variable, metadata.Get(host).Get("primaryEnv").Text())
	}
	for _, requires := range places {
		for _, program := range slices.Concat(requires.List(), requires.Get("bins").List(), requires.Get("anyBins").List()) {
			f.note(report.Program, program.Text())
		}
		for _, variable := range requires.Get("env").List() {
			f.note(report.Variable, variable.Text())
		}
	}
}
