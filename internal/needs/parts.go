package needs

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"skillpkg/internal/discovery"
	"skillpkg/internal/lazy"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

const toolVerbs = "(?:get|list|search|create|update|delete|query|fetch|find|add|run|take|read|send|execute|use)"

var (
	// webRoute marks a line on which a word with a slash is a server's path, and no command.
	webRoute = lazy.Pattern(`\b(GET|POST|PUT|PATCH|DELETE) /|\.(get|post|put|patch|delete|route)\(["']/`)
	// anyServer speaks of a server as one that the reader has.
	anyServer = lazy.Pattern(`\b(uses?|call|via|using|through|requires?|with) (the )?([\w-]+ )?mcp (tools?|server)\b|^#+ .*\bmcp tools\b|_[a-z]+\x60 mcp tool`)
	// notThatServer marks a line as being about some other server, or against using one.
	notThatServer = lazy.Pattern(`\b(never|not|an?|your) (\w+ )?mcp|\b(never|not|n't) use\b|-mcp\W? skill\b`)
	// withoutServer says that the skill does its work all the same.
	withoutServer = lazy.Pattern(`\b(not required|mcp.{0,20} optional|optional.{0,20} mcp|works? (standalone|without|best)|also works|(without|no) (the )?(\w+ )?mcp|fall ?back to)`)
	callsTool     = lazy.Pattern(`(?i)\b(tools?|call|use)\b`)
	// toolName is how servers name their tools, and toolCall how a page shows the arguments of one.
	toolName      = lazy.Pattern("`(?:\\w+[_-])?" + toolVerbs + "_[a-z_]+[`(]")
	toolCall      = lazy.Pattern(`^\s*(` + toolVerbs + `[_A-Z]\w+)\(`)
	qualifiedTool = lazy.Pattern("`([\\w-]+):([a-z]+[_-][\\w-]+)`")
)

// parts finds what the skill names of the plugin that it belongs to. Where there
// is none, the folder that holds its "skills" may still have subagents and commands.
func (f *finder) parts(pages []page) {
	pages = slices.DeleteFunc(slices.Clone(pages), func(p page) bool { return !p.isMarkdown })
	owner := f.owner
	if owner.Name == "" {
		root, _, inSkills := strings.Cut("/"+f.from.Skill(), "/skills/")
		if !inSkills {
			return
		}
		owner.Folder = strings.TrimPrefix(root, "/")
	}
	// These are the plugin's declarations as --plugin would install them.
	files := filesIn(owner.Folder, f.manifests)
	files = plugin.Complete(files, owner.Name, owner.Entry, false).Apply(files)
	layout := plugin.LayoutOf(files)
	f.namedParts(pages, owner, layout)
	if owner.Name == "" || len(pages) == 0 {
		return
	}
	files = append(files, filesIn(owner.Folder, f.from.Read(below(owner.Folder, layout.Settings)...))...)
	started := plugin.HooksOf(files).List
	f.servers(pages, started)
	f.hooks(pages[0], started)
	for i, need := range f.found {
		isPart := need.Kind == report.Plugin && need.Form != Variable
		isFile := need.Form == Variable || need.Sibling == "" && f.liesIn(owner.Folder, need)
		// Files are of use only to the plugin's own copy of the skill.
		if isPart || isFile && !owner.LeavesOut {
			f.found[i].Plugin, f.found[i].Top = owner.Name, f.top
		}
	}
}

func below(folder string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, path.Join(folder, name))
	}
	return paths
}

// filesIn returns those of the source's files that lie in a folder, by their paths there.
func filesIn(folder string, read map[string][]byte) (files []skill.File) {
	for _, name := range slices.Sorted(maps.Keys(read)) {
		if inside, isInside := slash.Below(folder, name); isInside {
			files = append(files, skill.File{Path: inside, Data: read[name]})
		}
	}
	return files
}

// liesIn reports whether a need is a file that comes with the plugin at root.
func (f *finder) liesIn(root string, need Need) bool {
	if need.Form == FromTop {
		return f.hasFile(path.Join(root, need.Name))
	}
	return need.Form == Relative && slash.Within(root, path.Join(f.from.Skill(), need.Name))
}

func (f *finder) findOwner() {
	f.owner, f.manifests = f.from.Owners().Of(f.from)
	for up, folder := range f.from.Above() {
		if f.top == "" || slices.ContainsFunc(plugin.ManifestsIn(folder), func(file string) bool { return f.manifests[file] != nil }) {
			f.top = strings.Repeat("../", up+1)
		}
	}
}

// namesIn returns the names of the parts that are some files, or lie in some folders.
func (f *finder) namesIn(places []string, form Form, depth int) (names []string) {
	for _, place := range places {
		file := path.Base(place)
		stem, _, _ := strings.Cut(file, ".")
		isFolder, exists := f.from.Stat(place)
		switch {
		case isFolder && depth > 0:
			names = append(names, f.namesIn(below(place, f.from.List(place)), form, depth-1)...)
		case isFolder, !exists, stem == "", isOneOf(strings.ToLower(stem), forPeople), f.own[path.Join(path.Base(slash.Parent(place)), file)]:
		case form != Program && path.Ext(file) != ".md":
		case form == Command && (slices.Contains(f.names, stem) || f.isSibling(stem)):
			// An agent makes a command of each skill.
		default:
			names = append(names, stem)
		}
	}
	return names
}

func (f *finder) namedParts(pages []page, owner discovery.Owner, layout plugin.Layout) {
	subagents := f.namesIn(below(owner.Folder, layout.Subagents), Subagent, 2)
	commands := f.namesIn(below(owner.Folder, layout.Commands), Command, 2)
	var programs []string
	if owner.Name != "" {
		programs = f.namesIn([]string{path.Join(owner.Folder, "bin")}, Program, 1)
	}
	isPart := map[string]bool{}
	for _, name := range slices.Concat(subagents, commands, programs) {
		isPart[name] = true
	}
	if len(isPart) == 0 {
		return
	}
	for _, p := range pages {
		for _, l := range p.lines {
			for i, word := range partWords(l.text) {
				bare := strings.TrimRight(strings.TrimLeft(word, partMarks+"@"), ".:")
				name := strings.TrimPrefix(bare[strings.LastIndex(bare, ":")+1:], "/")
				if !isPart[name] && !isPart[bare] {
					continue
				}
				need := Need{Kind: report.Plugin, Name: name, File: p.path}
				isSlashed := strings.HasPrefix(bare, "/") && !webRoute().MatchString(l.text)
				switch {
				case slices.Contains(commands, name) && (isSlashed || bare == owner.Name+":"+name):
					need.Form, need.Name = Command, "/"+name
				case slices.Contains(subagents, name) && f.isSubagent(word, name, l):
					need.Form = Subagent
				case slices.Contains(programs, bare) && i == 0 && l.inCode && strings.Contains(bare, "-"):
					need.Form = Program
				}
				if need.Form != "" && !l.isHedged() {
					f.add(need)
				}
			}
		}
	}
}

// partMarks set a name off from the words of a sentence.
const partMarks = "`*\"'"

// partWords returns the names in a line, each with what marks its kind: a slash, a plugin's name, or quotes.
func partWords(text string) (words []string) {
	inName := func(r rune) bool {
		return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_./:@-", r))
	}
	for start := strings.IndexFunc(text, inName); start >= 0; start = strings.IndexFunc(text, inName) {
		rest := strings.TrimLeftFunc(text[start:], inName)
		if start > 0 && strings.Contains(partMarks, text[start-1:start]) {
			start--
		}
		words, text = append(words, text[start:len(text)-len(rest)]), rest
	}
	return words
}

// isSubagent tells a subagent's name from the same word in a sentence, and from a skill's.
func (f *finder) isSubagent(word, name string, l line) bool {
	text := strings.ToLower(l.text)
	isCalledSo := strings.Contains(strings.ReplaceAll(text, name, ""), "agent")
	switch {
	case strings.Contains(word, "/"):
		return false
	case slices.Contains(f.names, name) || f.isSibling(name):
		text = strings.NewReplacer("`", "", "*", "", "sub", "").Replace(text)
		return strings.Contains(text, name+" agent") || strings.Contains(text, "agent_type")
	case strings.Contains(word, ":"+name):
		return true
	case strings.Contains(name, "-"):
		return isCalledSo || !strings.HasPrefix(word, name)
	}
	return isCalledSo && !strings.HasPrefix(word, name) || strings.Contains(text, name+" agent") || strings.Contains(text, name+" subagent")
}

func (f *finder) servers(pages []page, started []plugin.Hook) {
	var servers []string
	for _, hook := range started {
		if name, isServer := hook.Server(); isServer {
			servers = append(servers, name)
		}
	}
	slices.Sort(servers)
	servers = slices.Compact(servers)
	if len(servers) == 0 {
		return
	}
	main, before := pages[0], len(f.found)
	canDoWithout := slices.ContainsFunc(main.lines, func(l line) bool {
		text := strings.ToLower(l.text)
		return strings.Contains(text, "mcp") && withoutServer().MatchString(text)
	})
	for _, p := range pages {
		for _, text := range aboutServers(p) {
			for _, server := range servers {
				isCalled := callsServer(text, server) && (p.isMain() || !canDoWithout)
				isNamed := namesServer(text, server) || len(servers) == 1 && namesServer(text, f.owner.Name)
				if isCalled || isNamed && p.isMain() && !canDoWithout {
					f.add(Need{Kind: report.Plugin, Form: Server, Name: server, File: p.path})
				}
			}
		}
	}
	teaches := slices.ContainsFunc(main.lines, func(l line) bool { return strings.Contains(spaced(l.text), " an mcp server ") })
	// A skill that the plugin leaves out is often its maker's own, and speaks of the server without using it.
	speaksOfOne := !teaches && !f.owner.LeavesOut && slices.ContainsFunc(aboutServers(main), anyServer().MatchString)
	usesOne := speaksOfOne || f.namesTools(main, servers)
	if len(f.found) == before && usesOne && !canDoWithout {
		f.add(Need{Kind: report.Plugin, Form: Server, Name: strings.Join(servers, " or "), File: main.path})
	}
}

// aboutServers returns, in lower case, the lines that may send an agent to a server.
func aboutServers(p page) (texts []string) {
	for _, l := range p.lines {
		text := strings.ToLower(l.text)
		if strings.Contains(text, "mcp") && !l.isHedged() && !notThatServer().MatchString(text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// namesTools reports whether a page has an agent call a tool as SERVER:TOOL, or several by their bare names.
func (f *finder) namesTools(p page, servers []string) bool {
	tools := map[string]bool{}
	for _, l := range p.lines {
		if l.inPlainFence && toolCall().MatchString(l.text) {
			tools[toolCall().FindStringSubmatch(l.text)[1]] = true
		}
		if l.inCode || !strings.Contains(l.text, "`") || !callsTool().MatchString(l.text) {
			continue
		}
		for _, tool := range toolName().FindAllString(l.text, -1) {
			tools[strings.Trim(tool, "`(")] = true
		}
		for _, match := range qualifiedTool().FindAllStringSubmatch(l.text, -1) {
			isServer := slices.ContainsFunc(servers, func(server string) bool { return ownName(server) == ownName(match[1]) })
			if isServer && !f.isOtherPart(match[2]) && !l.isHedged() {
				return true
			}
		}
	}
	return len(tools) > 1
}

// isOtherPart reports whether a name is a skill's, a subagent's or a command's, which are written as PLUGIN:NAME.
func (f *finder) isOtherPart(name string) bool {
	isFound := slices.ContainsFunc(f.found, func(need Need) bool { return strings.TrimPrefix(need.Name, "/") == name })
	return isFound || slices.Contains(f.names, name) || f.isSibling(name)
}

// callsServer looks for a tool of the server, such as mcp__NAME__find.
func callsServer(text, server string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(field string) bool {
		return strings.Contains(field, "mcp_") && strings.Contains(spaced(field), ownName(server))
	})
}

func namesServer(text, server string) bool {
	sentence, name := spaced(text), ownName(server)
	return strings.Contains(sentence, name+"mcp ") || strings.Contains(sentence, " mcp server"+name)
}

// ownName is [spaced] without the words that any server's name may have.
func ownName(server string) string {
	words := slices.DeleteFunc(wordsOf(server), func(word string) bool { return word == "mcp" || word == "server" })
	return " " + strings.Join(words, " ") + " "
}

// spaced puts a space on both sides of each word, so that a search finds whole words.
func spaced(text string) string { return " " + strings.Join(wordsOf(text), " ") + " " }

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// hooks finds those that SKILL.md speaks of in prose, by their event or their script.
func (f *finder) hooks(main page, started []plugin.Hook) {
	lines := slices.DeleteFunc(slices.Clone(main.lines), func(l line) bool {
		return l.inCode || !strings.Contains(strings.ToLower(l.text), "hook") || l.isHedged()
	})
	for _, hook := range started {
		// Servers and monitors have a label before their names.
		if strings.Contains(hook.When, " ") {
			continue
		}
		signs := []string{" " + strings.ToLower(hook.When) + " hook"}
		for word := range pathWords(hook.Command) {
			if IsScript(word) {
				signs = append(signs, spaced(path.Base(word)))
			}
		}
		isNamed := slices.ContainsFunc(lines, func(l line) bool {
			sentence := spaced(l.text)
			return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(sentence, sign) })
		})
		if isNamed {
			f.add(Need{Kind: report.Plugin, Form: Hook, Name: hook.When, File: main.path})
		}
	}
}
