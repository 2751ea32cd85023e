package needs

import (
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"skillpkg/internal/lazy"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// maxLooks bounds the paths that are looked up for one skill.
const maxLooks = 5000

var (
	// These are how Python and JavaScript climb from the running file to a named folder.
	pathlibClimb = lazy.Pattern(`__file__\)?(?:\.resolve\(\)|\.absolute\(\))?(?:\.parents\[(\d\d?)\]|((?:\.parent)+))\s*/\s*["']([\w./-]+)["']`)
	joinedClimb  = lazy.Pattern(`(?:__dirname|__file__\)+|import\.meta\.dirname)\s*((?:,\s*["']\.\.["']\s*)+),\s*["']([\w-][\w./-]*)["']`)
	// loads is the start of a line that reads the path after it from beside its own file.
	loads = lazy.Pattern(`(\bfrom|\bimport|\brequire\(|__dirname,)\s*["']$|(DIR\}?|HERE\}?|\))"?$`)

	pluginVariable = lazy.Pattern(`^\$\{?(CLAUDE_PLUGIN_(?:ROOT|DATA))\}?(?:/(.*))?$`)
	takesRoot      = lazy.Pattern(`^\s*((export )?\w+=|cd )"?\$\{?CLAUDE_PLUGIN_ROOT|--\w+ "?\$\{?CLAUDE_PLUGIN_ROOT`)
	homeVariable   = lazy.Pattern(`^\$\{?HOME\}?/`)
	projectStart   = lazy.Pattern(`^(\$\{?CLAUDE_PROJECT_DIR\}?|\.)/`)
	// inSkillsFolder splits a path at the folder of a skill.
	inSkillsFolder = lazy.Pattern(`^(?:~?/)?(?:[\w.-]+/)*?skills/(?:user/|public/)?([^/]+)(?:/(.+))?$`)
	// madeUp is a path that only shows the form of one.
	madeUp = lazy.Pattern(`(?i)path/to/|^/(Users|home)/(foo|me|you\w*|user|username|name)/`)
	// pluginsTop stands for the folder of a plugin or a repository, as a placeholder or as Claude Code's copy.
	pluginsTop = lazy.Pattern(`(?i)^([$<{]+[\w-]*(plugin|repo)[\w-]*[>}]*|~/\.claude/plugins/marketplaces/[^/]+)/`)
	// placeholder stands for any folder that the agent is to fill in, and usersFolder for one of the user's.
	placeholder = lazy.Pattern(`^[$<{]+[\w-]+[>}]*/`)
	usersFolder = lazy.Pattern(`(?i)^[^/]*(project|work|target|out|pwd|cwd)[^/]*/`)
)

// everyProjects are the files and folders that a path means in the user's own project.
const everyProjects = "readme.md agents.md claude.md changelog.md contributing.md license package.json plugin.json hooks.json " +
	"index.md index.js index.ts src app test tests"

func (f *finder) paths(pages []page) {
	for _, p := range pages {
		mayNameScripts := p.isMain() && f.from != nil
		for _, l := range p.lines {
			if !p.isMarkdown {
				f.climbs(p, l)
			}
			// Most lines have no path, and to split them all takes half as long as the scan.
			if !mayNameScripts && !mayHoldPath(l.text) {
				continue
			}
			for field := range strings.FieldsSeq(l.text) {
				if mayHoldPath(field) {
					f.pathsIn(field, p, l)
				} else if mayNameScripts {
					f.bareScript(field, p, l)
				}
			}
		}
	}
}

func mayHoldPath(text string) bool {
	return strings.Contains(text, "/") || strings.Contains(text, "$") || strings.Contains(text, "](")
}

// pathWords takes in variables, placeholders and addresses, so that none of them passes for a plain path.
func pathWords(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_./@+~${}<>:%-", r)
	})
}

func (f *finder) pathsIn(field string, p page, l line) {
	for word := range pathWords(strings.ReplaceAll(field, `}"/`, "}/")) {
		word = strings.TrimLeft(strings.TrimRight(word, ".:/"), "@")
		if !strings.Contains(word, "://") && len(f.looked) < maxLooks {
			f.path(word, p, l)
		}
	}
}

// bareScript takes a script that SKILL.md names with no path, and that lies among the source's scripts.
func (f *finder) bareScript(field string, p page, l line) {
	if !strings.Contains(field, ".") || strings.Contains(field, "]") {
		return
	}
	name := strings.Trim(field, "`*\"'(),.:")
	// A name of one word, such as build.sh, is in every project.
	isOwnScript := strings.ContainsAny(name, "-_") && IsScript(name)
	if !isOwnScript || len(f.looked) >= maxLooks || l.isHedged() {
		return
	}
	f.looked[name] = true
	if !f.ownBases[name] {
		f.fromTop("scripts/"+name, p)
	}
}

func (f *finder) path(word string, p page, l line) {
	isLink := p.isMarkdown && !l.inCode && strings.Contains(l.text, "]("+word)
	if !strings.ContainsAny(word, "/$") && !isLink {
		return
	}
	if match := pluginVariable().FindStringSubmatch(word); match != nil {
		f.variable(match[1], match[2], p, l)
		return
	}
	if at := strings.Index(word, "../"); at >= 0 {
		before, _, _ := strings.Cut(l.text, word)
		isLoaded := !p.isMarkdown && loads().MatchString(strings.TrimSuffix(before+word[:at], "/"))
		if (at == 0 || word[at-1] == '/') && (isLink || !l.isHedged()) {
			f.climbing(word[at:], p, isLink || isLoaded)
		}
		return
	}
	word = projectStart().ReplaceAllString(homeVariable().ReplaceAllString(word, "~/"), "")
	if f.own[word] || f.own[path.Join(path.Dir(p.path), word)] || f.looked[word] || madeUp().MatchString(word) || l.isHedged() {
		return
	}
	f.looked[word] = true
	if f.from != nil && p.isMarkdown {
		word = pluginsTop().ReplaceAllString(word, "")
	}
	switch {
	case f.fixed(word, p, l), !p.isMarkdown:
	case f.from != nil:
		f.fromTop(withoutPlaceholder(word), p)
	case f.isAlone && !strings.ContainsAny(word, "$<{:~") && !path.IsAbs(word) && path.Ext(word) != "":
		if folder, _, _ := strings.Cut(word, "/"); isLink || isOneOf(folder, "scripts references") {
			f.add(Need{Kind: report.Outside, Form: Relative, Name: word, File: p.path})
		}
	}
}

// withoutPlaceholder returns the path of a script below a folder that may be the source's top.
func withoutPlaceholder(word string) string {
	rest := placeholder().ReplaceAllString(word, "")
	// An agent can fill in the folder that holds its skills.
	if !IsScript(rest) || usersFolder().MatchString(word) || strings.HasPrefix(rest, "skills/") {
		return word
	}
	return rest
}

// variable takes one that only a plugin has, with the path that follows it.
func (f *finder) variable(name, rest string, p page, l line) {
	hasFallback := l.isHedged() || strings.Contains(l.text, name+":-") || strings.Contains(l.text, "[ -")
	// A skill that is a plugin has the variables.
	if hasFallback || f.own[plugin.Manifest] {
		return
	}
	// Text that names the variable with no file of the source teaches how to write plugins.
	var counts bool
	switch {
	case f.from == nil || name == "CLAUDE_PLUGIN_DATA":
		counts = !p.isMarkdown || p.isMain()
	case rest == "":
		counts = l.inCode && (!p.isMarkdown || p.isMain()) && takesRoot().MatchString(l.text)
	case !isOneOf(strings.ToLower(path.Base(rest)), everyProjects+" .mcp.json"):
		// The rest may end in a placeholder.
		rest, _, _ = strings.Cut(strings.NewReplacer("/<", "/$", "/{", "/$").Replace(rest), "/$")
		// A skill may be a copy of one in a plugin that lies elsewhere in the source.
		folders := append(slices.Clone(f.from.Above()), f.owner.Folder)
		counts = slices.ContainsFunc(folders, func(folder string) bool { return f.has(path.Join(folder, rest)) }) || f.own[rest]
	}
	if counts {
		f.add(Need{Kind: report.Plugin, Form: Variable, Name: "${" + name + "}", File: p.path})
	}
}

// climbing takes a path that starts with "../". It is certain if it cannot be about the user's project.
func (f *finder) climbing(word string, p page, isCertain bool) {
	name := path.Join(path.Dir(p.path), word)
	// A page below the top may still write its commands as from there.
	if !strings.HasPrefix(name, "../") && !f.own[name] && !isCertain {
		name = path.Clean(word)
	}
	if !strings.HasPrefix(name, "../") || path.Base(name) == ".." {
		return
	}
	need := Need{Kind: report.Outside, Form: Relative, Name: name, File: p.path}
	folder, _, _ := strings.Cut(strings.TrimPrefix(name, "../"), "/")
	if f.from == nil {
		if folder != ".." {
			need.Sibling = folder
		}
		if isCertain {
			f.add(need)
		}
		return
	}
	f.looked[name] = true
	isLink := isCertain && p.isMarkdown
	isCommon := !isLink && isOneOf(strings.ToLower(strings.TrimLeft(name, "./")), everyProjects)
	if isCommon || !f.has(path.Join(f.from.Skill(), name)) {
		return
	}
	if f.isSibling(folder) && folder != path.Base(f.from.Skill()) {
		need.Sibling, need.IsInSource = folder, true
	}
	f.add(need)
}

func (f *finder) climbs(p page, l line) {
	if !strings.Contains(l.text, "__file__") && !strings.Contains(l.text, "dirname") {
		return
	}
	for _, match := range pathlibClimb().FindAllStringSubmatch(l.text, -1) {
		// The first parent, which parents[0] names too, is the file's own folder.
		levels := strings.Count(match[2], ".") - 1
		if match[1] != "" {
			levels, _ = strconv.Atoi(match[1])
		}
		f.climbing(strings.Repeat("../", levels)+match[3], p, true)
	}
	for _, match := range joinedClimb().FindAllStringSubmatch(l.text, -1) {
		f.climbing(strings.Repeat("../", strings.Count(match[1], ".."))+match[2], p, true)
	}
}

// fixed takes a path that says where a skill is installed, and reports whether it was one.
func (f *finder) fixed(word string, p page, l line) bool {
	match := inSkillsFolder().FindStringSubmatch(word)
	if match == nil {
		return false
	}
	folder, rest := match[1], match[2]
	need := Need{Kind: report.Outside, Form: Fixed, Name: word, File: p.path}
	// An agent finds a page that is cited by its place in the source. It trusts an installed path.
	isCited := path.Ext(rest) == ".md" && !strings.ContainsAny(word[:1], "~./")
	// A skill's folder is named for many reasons, but entered only to run its files.
	isEntered := rest == "" && p.isMain() && !f.isAlone && strings.Contains(l.text, "cd "+word)
	switch {
	case slices.Contains(f.names, folder):
		// The agent has found SKILL.md, and a script mostly names its own place in its help.
		if isEntered || f.own[rest] && !skill.IsMainFile(rest) && p.isMarkdown && !isCited {
			need.Form = OwnPlace
			f.add(need)
		} else if f.from != nil && p.isMarkdown && IsScript(rest) {
			f.fromTop(rest, p)
		}
	case f.from == nil, rest == "":
	case f.isSibling(folder) && f.has(path.Join(f.from.Skill(), "..", folder, rest)):
		if isCited {
			need = Need{Kind: report.Outside, Form: Relative, Name: path.Join("..", folder, rest), File: p.path, Sibling: folder, IsInSource: true}
		}
		f.add(need)
	case f.hasFile(skill.MainFile) && f.hasFile(rest) && !skill.IsMainFile(rest):
		// The whole source is a skill, which is meant to be installed there.
		f.add(need)
	default:
		return false
	}
	return true
}

// fromTop takes a path that leads to a file from one of the folders above the skill.
func (f *finder) fromTop(word string, p page) {
	first, _, hasFolder := strings.Cut(word, "/")
	isUsers := strings.HasPrefix(word, ".") && !IsScript(word) || isOneOf(first, everyProjects) || isOneOf(strings.ToLower(path.Base(word)), everyProjects)
	if !hasFolder || first == "" || isUsers || f.has(path.Join(f.from.Skill(), word)) {
		return
	}
	for _, folder := range f.from.Above() {
		name := path.Join(folder, word)
		// An agent finds a file of the skill, or of one beside it, by that skill's name.
		isBeside := folder == slash.Parent(f.from.Skill()) && f.isSibling(first)
		if isBeside || !f.hasFile(name) {
			continue
		}
		f.add(Need{Kind: report.Outside, Form: FromTop, Name: word, File: p.path})
		return
	}
}
