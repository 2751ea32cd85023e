// Package packages reads which Python and Node packages a file declares or imports.
package packages

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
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
	inlineStart      = lazy.Pattern(`(?:^|[\r\n])# /// script\s`)
	nodeName         = lazy.Pattern(`^(@\w[\w.-]*/)?\w[\w.-]*`)

	// An import that is indented may be guarded, so these take none.
	pythonImport = lazy.Pattern(`^(?:import[ \t]+([^#;]*)|from[ \t]+([\w.]+)[ \t]+import\b)`)
	// pythonModule is one item of an import's list. Prose that starts with "import" has none.
	pythonModule = lazy.Pattern(`^\s*([A-Za-z]\w*)[\w.]*(?:\s+as\s+\w+)?\s*$`)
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
// a script's PEP 723 header requires. An empty file requires nothing.
func Declared(file string, data []byte) (registry string, required []string, err error) {
	switch name := strings.ToLower(path.Base(file)); {
	case len(data) == 0:
	case name == "package.json":
		manifest, err := ReadNode(data)
		isOdd := func(name string) bool { return nodeName().FindString(name) != name }
		return NPM, slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Dependencies)), isOdd), err
	case name == "requirements.txt":
		for _, line := range Requirements(string(bom.Decode(data))) {
			required = append(required, line)
		}
	case name == "pyproject.toml":
		var document struct {
			Project struct{ Dependencies []string }
		}
		err = toml.Unmarshal(bom.Decode(data), &document)
		required = document.Project.Dependencies
	case RegistryOf(name) == PyPI:
		required, err = inline(bom.Decode(data))
	}
	return PyPI, slices.DeleteFunc(required, func(text string) bool { return !requirement().MatchString(text) }), err
}

// Node is a package.json.
type Node struct {
	Dependencies, OptionalDependencies, Scripts map[string]string
}

// ReadNode fails only for what is not JSON. It passes over a field of another type, as npm does.
func ReadNode(data []byte) (manifest Node, _ error) {
	err := json.Unmarshal(bom.Decode(data), &manifest)
	if errors.As(err, new(*json.UnmarshalTypeError)) {
		return manifest, nil
	}
	return manifest, err
}

// Requirements yields the offset and the text of each line of a requirements file,
// without its comment and the options after it. A line may itself be an option, such as -e.
func Requirements(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		// To pip a carriage return alone ends a line too.
		for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
			entry := strings.TrimSpace(afterRequirement().ReplaceAllString(strings.TrimSpace(line), ""))
			if entry != "" && entry[0] != '#' && !yield(at, entry) {
				return
			}
			at += len(line)
		}
	}
}

// HasHeader reports whether a script has a PEP 723 header.
func HasHeader(script []byte) bool { return inlineBlock().Match(bom.Decode(script)) }

// inline returns the dependencies in a script's PEP 723 header.
func inline(script []byte) ([]string, error) {
	if !bytes.Contains(script, []byte("# /// script")) {
		return nil, nil
	}
	block := inlineBlock().FindSubmatch(script)
	if block == nil && inlineStart().Match(script) {
		return nil, errors.New(`its header must lie between lines that are exactly "# /// script" and "# ///"`)
	}
	if block == nil {
		return nil, nil
	}
	var text strings.Builder
	for line := range strings.Lines(string(block[1])) {
		text.WriteString(strings.TrimPrefix(line[1:], " "))
	}
	var header struct{ Dependencies []string }
	err := toml.Unmarshal([]byte(text.String()), &header)
	return header.Dependencies, err
}

// Imported returns the modules that a line of a script imports whatever happens.
// For Python those may be its own.
func Imported(registry, line string) []string {
	if registry == PyPI {
		return importedByPython(line)
	}
	match := nodeImport().FindStringSubmatch(line)
	if match == nil || strings.HasPrefix(line, "import type ") {
		return nil
	}
	name := nodeName().FindString(match[1])
	if name == "" || slices.Contains(strings.Fields(nodeBuiltins), name) {
		return nil
	}
	return []string{name}
}

func importedByPython(line string) (modules []string) {
	statement := pythonImport().FindStringSubmatch(line)
	if statement == nil {
		return nil
	}
	for item := range strings.SplitSeq(statement[1]+statement[2], ",") {
		module := pythonModule().FindStringSubmatch(item)
		if module == nil {
			break
		}
		modules = append(modules, module[1])
	}
	return modules
}
