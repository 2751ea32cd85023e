package needs

import (
	"path"
	"slices"
	"strings"

	"skillpkg/internal/needs/packages"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// packages takes what is declared for the skill's scripts, and the imports of
// each script for which nothing is.
func (f *finder) packages(files []skill.File, pages []page) {
	scripts := slices.DeleteFunc(slices.Clone(pages), func(p page) bool { return packages.RegistryOf(p.path) == "" || isShown(p.path) })
	for _, file := range files {
		if isSample(file.Path) || isShown(file.Path) {
			continue
		}
		for _, need := range DeclaredIn(file) {
			// A manifest at the top may also serve the commands in SKILL.md.
			if path.Dir(file.Path) == "." || slices.ContainsFunc(scripts, func(p page) bool { return need.Serves(p.path) }) {
				f.add(need)
			}
		}
	}
	declared, local := slices.Clone(f.found), map[string]bool{}
	for name := range f.own {
		local[strings.TrimSuffix(path.Base(name), ".py")] = true
	}
	for _, script := range scripts {
		if slices.ContainsFunc(declared, func(need Need) bool { return need.Serves(script.path) }) {
			continue
		}
		registry := packages.RegistryOf(script.path)
		for _, text := range unguarded(script.lines) {
			for _, name := range packages.Imported(registry, text) {
				if !local[name] && !f.isImported(name) {
					f.add(Need{Kind: report.Package, Form: Imported, Name: name, File: script.path, Registry: registry})
				}
			}
		}
	}
}

// unguarded returns a script's lines, and brings to its top the body of each
// "try" whose handler gives up.
func unguarded(lines []line) (texts []string) {
	var tried []string
	inHandler := false
	for _, l := range lines {
		trimmed := strings.TrimSpace(l.text)
		switch isAtTop := trimmed == l.text; {
		case isAtTop && strings.HasPrefix(trimmed, "except"):
			inHandler = true
		case isAtTop:
			texts, tried, inHandler = append(texts, trimmed), nil, false
		case !inHandler && len(texts) > 0 && texts[len(texts)-1] == "try:":
			tried = append(tried, trimmed)
		case inHandler && (strings.Contains(trimmed, "exit(") || strings.HasPrefix(trimmed, "raise")):
			texts = append(texts, tried...)
		}
	}
	return texts
}

// DeclaredIn returns the packages that one file declares.
func DeclaredIn(file skill.File) (list []Need) {
	registry, required, err := packages.Declared(file.Path, file.Data)
	if err != nil {
		return []Need{{Kind: report.Package, Form: Unreadable, Name: err.Error(), File: file.Path, Registry: registry}}
	}
	for _, name := range required {
		list = append(list, Need{Kind: report.Package, Form: Declared, Name: name, File: file.Path, Registry: registry})
	}
	return list
}

func (f *finder) isImported(module string) bool {
	return slices.ContainsFunc(f.found, func(need Need) bool { return need.Form == Imported && need.Name == module })
}

// isShown reports whether code is there to be read, or copied into the user's project.
func isShown(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return isOneOf(folder, "assets reference references rules docs")
	})
}

// Serves reports whether a package is meant for a script of the skill.
func (n Need) Serves(script string) bool {
	if n.Kind != report.Package || n.Registry != packages.RegistryOf(script) {
		return false
	}
	isAbove := slash.Within(slash.Parent(n.File), script)
	return n.File == script || !IsScript(n.File) && isAbove
}
