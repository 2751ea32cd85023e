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
)

var (
	// partWord is a name with what marks its kind: a slash, a plugin's name, or quotes.
	partWord = lazy.Pattern("[`*\"']?[\\w./:@-]+")
	// anyServer speaks of a server as one that the reader has.
	anyServer = lazy.Pattern(`\b(uses?|call|via|using|through|requires?|with) (the )?([\w-]+ )?mcp (tools?|server)\b|^#+ .*\bmcp tools\b`)
	// notThatServer marks a line as being about some other server, or against using one.
	notThatServer = lazy.Pattern(`\b(never|not|an?|your) (\w+ )?mcp|\b(never|not|n't) use\b`)
	// withoutServer says that the skill does its work all the same.
	withoutServer = lazy.Pattern(`\b(not required|mcp.{0,20} optional|optional.{0,20} mcp|works? (standalone|without|best)|also works|(without|no) (the )?(\w+ )?mcp|fall ?back to)`)
	callsTool     = lazy.Pattern(`(?i)\b(tools?|call|use)\b`)
	// toolName is how servers name their tools.
	toolName = lazy.Pattern("`(?:\\w+[_-])?(?:get|list|search|create|update|delete|query|fetch|find|add|run|take|read|send|execute)_[a-z_]+[`(]")
)

// parts finds what the skill names of the plugin that it belongs to. Where there
// is none, the folder that holds its "skills" may still have subagents and commands.
func (f *finder) parts(pages []page) {
	if f.own[plugin.Manifest] {
		return
	}
	pages = slices.DeleteFunc(slices.Clone(pages), func(p page) bool { return !p.isMarkdown })
	name, root, top := f.owner()
	if name == "" {
		var inSkills bool
		if root, _, inSkills = strings.Cut("/"+f.from.Skill(), "/skills/"); !inSkills {
			return
		}
		root = strings.TrimPrefix(root, "/")
	}
	f.namedParts(pages, name, root)
	if name == "" || len(pages) == 0 {
		return
	}
	f.servers(pages, name, root)
	f.hooks(pages[0], root)
	for i, need := range f.found {
		if need.Kind == report.Plugin || need.Form == Relative && need.Sibling == "" && f.liesIn(root, need.Name) {
			f.found[i].Plugin, f.found[i].Top = name, top
		}
	}
}

func (f *finder) liesIn(root, relative string) bool {
	return root == "" || strings.HasPrefix(path.Join(f.from.Skill(), relative), root+"/")
}

// owner reads only the manifests of the folders above the skill.
func (f *finder) owner() (name, root, top string) {
	var names []string
	for _, folder := range f.from.Above() {
		names = append(names, plugin.ManifestsIn(folder)...)
	}
	manifests := f.from.Read(names...)
	for up, folder := range f.from.Above() {
		if top == "" || slices.ContainsFunc(plugin.ManifestsIn(folder), func(file string) bool { return manifests[file] != nil }) {
			top = strings.Repeat("../", up+1)
		}
	}
	name, root = discovery.OwnerOf(f.from.Skill(), manifests, f.has)
	return name, root, top
}

// namesIn returns the names of the parts in a folder, of which each is a file.
func (f *finder) namesIn(folder string, depth int) (names []string) {
	for _, file := range f.from.List(folder) {
		stem, _, _ := strings.Cut(file, ".")
		isFolder, _ := f.from.Stat(path.Join(folder, file))
		switch {
		case isFolder && depth > 0:
			names = append(names, f.namesIn(path.Join(folder, file), depth-1)...)
		case isFolder, isOneOf(strings.ToLower(stem), forPeople), f.own[path.Join(path.Base(folder), file)]:
		case slices.Contains(f.names, stem) && path.Base(folder) == "commands", f.isSibling(stem) && path.Base(folder) == "commands":
			// An agent makes a command of each skill.
		default:
			names = append(names, stem)
		}
	}
	return names
}

func (f *finder) namedParts(pages []page, pluginName, root string) {
	subagents, commands := f.namesIn(path.Join(root, "agents"), 1), f.namesIn(path.Join(root, "commands"), 1)
	var programs []string
	if pluginName != "" {
		programs = f.namesIn(path.Join(root, "bin"), 0)
	}
	all := slices.Concat(subagents, commands, programs)
	for _, p := range pages {
		for _, l := range p.lines {
			// A search for words is slow, and few lines have any of these.
			if !slices.ContainsFunc(all, func(name string) bool { return strings.Contains(l.text, name) }) {
				continue
			}
			for i, word := range partWord().FindAllString(l.text, -1) {
				bare := strings.TrimRight(strings.TrimLeft(word, "`*\"'@"), ".:")
				name := strings.TrimPrefix(bare[strings.LastIndex(bare, ":")+1:], "/")
				need := Need{Kind: report.Plugin, Name: name, File: p.path}
				switch {
				case slices.Contains(commands, name) && (strings.HasPrefix(bare, "/") || bare == pluginName+":"+name):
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

func (f *finder) servers(pages []page, pluginName, root string) {
	declaring := append(plugin.ManifestsIn(root), path.Join(root, ".mcp.json"), path.Join(root, "mcp.json"))
	var servers []string
	for file, data := range f.from.Read(declaring...) {
		servers = append(servers, plugin.ServersIn(file, data)...)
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
				isNamed := namesServer(text, server) || len(servers) == 1 && namesServer(text, pluginName)
				if isCalled || isNamed && p.isMain() && !canDoWithout {
					f.add(Need{Kind: report.Plugin, Form: Server, Name: server, File: p.path})
				}
			}
		}
	}
	teaches := slices.ContainsFunc(main.lines, func(l line) bool { return strings.Contains(spaced(l.text), " an mcp server ") })
	usesOne := !teaches && slices.ContainsFunc(aboutServers(main), anyServer().MatchString) || namesTools(main)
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

// namesTools reports whether a page has an agent call several tools by their bare names.
func namesTools(p page) bool {
	tools := map[string]bool{}
	for _, l := range p.lines {
		if l.inCode || !strings.Contains(l.text, "_") || !callsTool().MatchString(l.text) {
			continue
		}
		for _, tool := range toolName().FindAllString(l.text, -1) {
			tools[tool] = true
		}
	}
	return len(tools) > 1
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
func (f *finder) hooks(main page, root string) {
	lines := slices.DeleteFunc(slices.Clone(main.lines), func(l line) bool {
		return l.inCode || !strings.Contains(strings.ToLower(l.text), "hook") || l.isHedged()
	})
	if len(lines) == 0 {
		return
	}
	files := f.from.Read(path.Join(root, "hooks/hooks.json"), path.Join(root, plugin.Manifest))
	for _, file := range slices.Sorted(maps.Keys(files)) {
		for _, hook := range plugin.EventsIn(files[file]) {
			signs := []string{" " + strings.ToLower(hook.When) + " hook"}
			for _, word := range pathWord().FindAllString(hook.Command, -1) {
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
}
