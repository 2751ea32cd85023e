// Package packages reads which Python and Node packages a file declares or imports.
package packages

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"skillpkg/internal/bom"
	"skillpkg/internal/lazy"
)

// The registries.
const (
	PyPI = "pypi"
	NPM  = "npm"
)

// Manifests are the files that declare the packages of the scripts at and below their folder.
var Manifests = []string{"requirements.txt", "pyproject.toml", "package.json"}

var (
	// requirement starts with a name, so that none can pass for an option of pip.
	requirement = lazy.Pattern(`^[A-Za-z0-9][\w.-]*\s*($|[\[(<>=!~;@])`)
	// afterRequirement is a comment, an option or the mark of a continued line.
	afterRequirement = lazy.Pattern(`\s(#|--).*|\\$`)
	inlineBlock      = lazy.Pattern(`(?m)^# /// script\r?\n((?:#(?: .*)?\r?\n)+?)# ///\r?$`)
	nodeName         = lazy.Pattern(`^(@\w[\w.-]*/)?\w[\w.-]*`)

	// An import that is indented may be guarded, so these take none.
	pythonImport = lazy.Pattern(`^(?:import ([A-Za-z]\w*)[\w.]*(?:$|,| as |\s+#)|from ([A-Za-z]\w*)[\w.]* import )`)
	nodeImport   = lazy.Pattern(`^(?:import (?:[^"']* from )?|\} from |(?:const|let|var) [^=]+= require\()["']([^"':]+)["']`)
)

const nodeBuiltins = "assert async_hooks buffer bun child_process cluster console constants crypto dgram diagnostics_channel dns events fs " +
	"http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder timers tls " +
	"tty url util v8 vm worker_threads zlib"

// RegistryOf returns where the packages of a script come from, or "" for another file.
func RegistryOf(script string) string {
	switch strings.ToLower(path.Ext(script)) {
	case ".py":
		return PyPI
	case ".js", ".mjs", ".cjs", ".ts":
		return NPM
	}
	return ""
}

// Declared returns what a requirements.txt, a pyproject.toml, a package.json or
// a script's PEP 723 header requires. One that cannot be read requires nothing.
func Declared(file string, data []byte) (registry string, required []string) {
	switch name := strings.ToLower(path.Base(file)); {
	case name == "package.json":
		var manifest struct{ Dependencies map[string]json.RawMessage }
		_ = json.Unmarshal(bom.Decode(data), &manifest)
		isOdd := func(name string) bool { return nodeName().FindString(name) != name }
		return NPM, slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Dependencies)), isOdd)
	case name == "requirements.txt":
		for line := range strings.Lines(string(bom.Decode(data))) {
			required = append(required, strings.TrimSpace(afterRequirement().ReplaceAllString(strings.TrimSpace(line), "")))
		}
	case name == "pyproject.toml":
		var document struct {
			Project struct{ Dependencies []string }
		}
		_ = toml.Unmarshal(bom.Decode(data), &document)
		required = document.Project.Dependencies
	case RegistryOf(name) == PyPI:
		required, _ = Inline(data)
	}
	return PyPI, slices.DeleteFunc(required, func(text string) bool { return !requirement().MatchString(text) })
}

// Inline returns the dependencies in a script's PEP 723 header, and whether it has one.
func Inline(script []byte) (required []string, hasHeader bool) {
	block := inlineBlock().FindSubmatch(bom.Decode(script))
	if block == nil {
		return nil, false
	}
	var text strings.Builder
	for line := range strings.Lines(string(block[1])) {
		text.WriteString(strings.TrimPrefix(line[1:], " "))
	}
	var header struct{ Dependencies []string }
	_ = toml.Unmarshal([]byte(text.String()), &header)
	return header.Dependencies, true
}

// Imported returns the module that a line of a script imports whatever happens,
// or "". For Python that may be one of its own.
func Imported(registry, line string) string {
	if registry == PyPI {
		if match := pythonImport().FindStringSubmatch(line); match != nil {
			return match[1] + match[2]
		}
		return ""
	}
	match := nodeImport().FindStringSubmatch(line)
	if match == nil || strings.HasPrefix(line, "import type ") {
		return ""
	}
	name := nodeName().FindString(match[1])
	if slices.Contains(strings.Fields(nodeBuiltins), name) {
		return ""
	}
	return name
}
