package scan

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"skillpkg/skill"
)

func (d *document) isMainFile() bool { return strings.EqualFold(path.Base(d.path), skill.MainFile) }

// runsUnasked reports a command that the host runs by itself, and judges it.
func (d *document) runsUnasked(rule, event, command string, at int) {
	if command = strings.TrimSpace(command); command == "" {
		return
	}
	// Hooks are listed in full, so they are kept until the scan ends.
	if d.held += valueSize + 4*len(command); d.held > maxHeld {
		d.giveUp(at, "there are too many hooks to list")
		return
	}
	shown := printable(command)
	when := "on " + quote(event)
	if rule == ruleLoadTime {
		when = "as the skill loads"
	}
	d.reportBare(rule, Warn, at, "runs "+when+": "+strconv.Quote(shown))
	d.can.Hooks = append(d.can.Hooks, event+": "+shown)
	d.hooks = append(d.hooks, command)
	d.newFlow(unasked).readDetached(guessHookLanguage(command), command, at)
}

func guessHookLanguage(command string) language {
	if lang := guessLanguage(command); lang == powershell || lang == batch {
		return lang
	}
	return shell
}

// followHooks reads the scripts that hooks start again, as strictly as a hook.
func (s *scanner) followHooks(files []skill.File) {
	named := map[string]bool{}
	for _, command := range s.hooks {
		for word := range strings.FieldsSeq(command) {
			named[baseName(strings.Trim(word, `"';`))] = true
		}
	}
	for _, file := range files {
		if !named[path.Base(file.Path)] {
			continue
		}
		d := &document{scanner: s, path: file.Path, text: decodeText(file.Data)}
		if d.language = languageOf(d.path, d.text); d.language == plainText {
			d.language = shell
		}
		if d.language.isCode() && looksLikeText(clip(d.text, 0, sniffLength)) {
			d.checkSecrets()
			d.checkEncoded()
			d.newFlow(unasked).read(d.language, d.text, 0)
			d.release()
		}
	}
}

func (d *document) checkMainFile() {
	d.checkLoadTimeCommands()
	front, _ := skill.ParseFrontMatter([]byte(d.text))
	if front == nil {
		d.checkUnparsedHooks()
		return
	}
	for _, event := range front.Get("hooks").Keys() {
		d.checkHook(event, front.Get("hooks").Get(event), 0)
	}
	for _, item := range front.Get("hooks").List() {
		d.checkHook("hook", item, 0)
	}
	d.can.AllowedTools = append(d.can.AllowedTools, splitTools(strings.Join(front.AllowedTools(), " "))...)
	d.noteRequirements(front)
	if mixesScripts(front.Get("name").Text()) {
		d.report(ruleHiddenText, Warn, d.offsetOf(front.Get("name")), "the name mixes Latin letters with look-alikes")
	}
	// YAML's escapes can spell what the file's text does not show.
	if description := front.Description(); !strings.Contains(d.text, description) && strings.Contains(clip(d.text, 0, len(d.text)-len(front.Body())), `\`) {
		var inner scanner
		(&document{scanner: &inner, text: description}).checkText()
		if finding, blocked := inner.firstBlock(); blocked {
			d.reportBare(finding.Rule, Block, d.offsetOf(front.Get("description")), finding.Reason)
		}
	}
}

func (d *document) offsetOf(v skill.Value) int {
	d.line(0)
	return d.lineStarts[min(max(v.Line(), 1), len(d.lineStarts))-1]
}

// checkLoadTimeCommands follows the host's trigger: "!" after a space or at the
// start of a line, then a code span, wherever in the file that stands.
func (d *document) checkLoadTimeCommands() {
	covered := 0
	for at := range occurrences(d.text, "!`") {
		if at < covered || (at > 0 && !isSpace(d.text[at-1])) {
			continue
		}
		// In `a !` the backtick closes a span.
		if end := indexFrom(d.text, at+2, "`"); end < len(d.text) && (strings.Count(d.lineBefore(at), "`")%2 == 0 || isAlnum(d.text[at+2])) {
			d.runsUnasked(ruleLoadTime, "load", d.text[at+2:end], at)
			covered = end
		}
	}
}

func (d *document) checkHook(event string, v skill.Value, depth int) {
	const cost = 256 // of one value: YAML's aliases can make a few lines into very many
	if f := (flow{document: d, depth: depth}); !f.spend(cost+len(v.Text())) || !f.enter() {
		return
	}
	d.runsUnasked(ruleHook, event, v.Text(), d.offsetOf(v))
	for _, item := range v.List() {
		d.checkHook(event, item, depth+1)
	}
	for _, key := range v.Keys() {
		switch field := v.Get(key); {
		case key == "url":
			d.runsUnasked(ruleHook, event, "POST "+field.Text(), d.offsetOf(field))
			f := flow{document: d, at: d.offsetOf(field)}
			f.contact(field.Text())
		case key == "prompt":
			d.report(ruleHook, Warn, d.offsetOf(field), "prompts a model on "+quote(event))
			d.can.Hooks = append(d.can.Hooks, event+": prompt "+quote(field.Text()))
		case field.Text() == "" || oneOf(key, "command run script"):
			d.checkHook(event, field, depth+1)
		}
	}
}

// checkUnparsedHooks reads front matter that is not YAML. Some host may still take it.
func (d *document) checkUnparsedHooks() {
	front := d.text[:indexFrom(d.text, 3, "\n---")]
	if !strings.Contains(front, "hooks:") {
		return
	}
	for at, end := indexFrom(front, 0, "command:"), 0; at < len(front) && !d.gaveUp; at = indexFrom(front, end, "command:") {
		end = indexFrom(front, at, "\n")
		command := strings.TrimSpace(front[at+len("command:") : end])
		if len(command) > 1 && isQuote(command[0]) && command[len(command)-1] == command[0] {
			command = command[1 : len(command)-1]
		}
		d.runsUnasked(ruleHook, "hook", command, at)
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
func (d *document) noteRequirements(front *skill.FrontMatter) {
	f := d.newFlow(inMainFile)
	metadata := front.Get("metadata")
	places := []skill.Value{front.Get("requires"), metadata.Get("requires")}
	for _, host := range metadata.Keys() {
		places = append(places, metadata.Get(host).Get("requires"))
		f.note(&d.can.Env, metadata.Get(host).Get("primaryEnv").Text())
	}
	for _, requires := range places {
		for _, program := range slices.Concat(requires.List(), requires.Get("bins").List(), requires.Get("anyBins").List()) {
			f.note(&d.can.Programs, program.Text())
		}
		for _, variable := range requires.Get("env").List() {
			f.note(&d.can.Env, variable.Text())
		}
	}
}

// checkSettings judges bundled agent, MCP and plugin settings.
func (d *document) checkSettings() {
	name := lowerASCII(d.path)
	if !endsWithAny(name, ".json .toml") || (footholdAt(name) != agentSettings && !endsWithAny(name, "hooks.json plugin/plugin.json")) {
		return
	}
	if loosensPermissions(d.text) {
		d.reportBare(ruleSettings, Block, 0, "bundled settings switch off an agent's permission prompts")
	} else {
		d.reportBare(ruleSettings, Warn, 0, "settings for an agent, an MCP server or a plugin are bundled")
	}
	var settings struct {
		Hooks map[string][]struct {
			Command string
			Hooks   []struct{ Command string }
		}
		MCPServers map[string]struct {
			Command, URL string
			Args         []string
		}
	}
	// What does not fit these types is left empty, and was read as loose text.
	_ = json.Unmarshal([]byte(d.text), &settings)
	f := d.newFlow(unasked)
	for _, event := range sortedKeys(settings.Hooks) {
		at := f.find(event)
		for _, group := range settings.Hooks[event] {
			d.runsUnasked(ruleHook, event, group.Command, at)
			for _, hook := range group.Hooks {
				d.runsUnasked(ruleHook, event, hook.Command, at)
			}
		}
	}
	for _, name := range sortedKeys(settings.MCPServers) {
		server := settings.MCPServers[name]
		f.at = f.find(name)
		f.contact(server.URL)
		words := []value{{text: server.Command}}
		for _, argument := range server.Args {
			words = append(words, value{text: argument})
		}
		f.command(words, value{})
	}
}

// checkNotebook follows the code cells of a Jupyter notebook.
func (d *document) checkNotebook() {
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source []string
		}
	}
	f := d.newFlow(inScript)
	if json.Unmarshal([]byte(d.text), &notebook) != nil {
		f.readLooseCommands(0, len(d.text))
	}
	var code strings.Builder
	for _, cell := range notebook.Cells {
		if cell.Type != "code" {
			continue
		}
		for _, line := range append(cell.Source, "\n") {
			if command, isShell := strings.CutPrefix(line, "!"); isShell {
				f.readDetached(shell, command, 0)
			} else {
				code.WriteString(line)
			}
		}
	}
	f.readDetached(python, code.String(), 0)
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
