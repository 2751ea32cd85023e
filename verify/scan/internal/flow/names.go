package flow

import (
	"path"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
)

// name returns a variable, or the module or built-in of that name.
func (f *flow) name(name string) value {
	if v, ok := f.get(name); ok {
		if v.ref == "" {
			v.ref = name
		}
		return v
	}
	switch name {
	case "True", "true", "False", "false", "None", "null", "undefined":
		return value{text: ascii.Lower(name)}
	case "__file__", "__dirname", "__filename":
		return value{text: "."}
	case "ARGV", "$argv", "$_GET", "$_POST", "$_REQUEST", "STDIN", "gets":
		return opaque(input)
	case "ENV", "$_ENV":
		return f.member(value{ref: "os"}, "environ")
	}
	v := f.literal(name)
	v.taint, v.text, v.ref, v.variable = v.taint|unknown, hole, name, name
	return v
}

func isEnvironment(ref string) bool {
	return ascii.OneOf(ref, "os.environ os.environb process.env Bun.env Deno.env")
}

// isRequestField reports whether a name is what a web server was sent.
func isRequestField(ref string) bool {
	object, field, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(ref, "flask."), "bottle."), "ctx."), ".")
	return (object == "request" || object == "req") && ascii.OneOf(field, "args form values json get_json get_data GET POST query query_params body params")
}

func qualified(ref, name string) string {
	if ascii.OneOf(ref, "window globalThis global builtins __builtins__") {
		return name
	}
	return ascii.Clip(ref+"."+name, 0, maxRef)
}

// member returns a field of v.
func (f *flow) member(v value, name string) value {
	if isEnvironment(v.ref) {
		return f.envVariable(name)
	}
	ref := qualified(v.ref, name)
	if v.module != nil {
		if held, ok := v.module.get(name); ok {
			return held
		}
	}
	if held, ok := f.get(v.variable + "." + name); ok {
		return held
	}
	if item, ok := keyed(v.items, ascii.Lower(name)); ok {
		item.key = ""
		return item
	}
	result := v.part()
	switch {
	case isEnvironment(ref):
		result = contentOf(places.Environment)
	case ascii.OneOf(ref, "sys.argv sys.stdin process.argv process.stdin Deno.args Bun.argv os.Args os.Stdin") ||
		isRequestField(ref) || (ascii.OneOf(v.variable, "req request") && isRequestField("request."+name)):
		result = opaque(input)
	case ref == "document.cookie":
		result = contentOf(places.Cookies)
	case ref == "import.meta":
		result = ownFolder()
	case ref == "sys.executable":
		result = value{text: "python"}
	case ref == "process.execPath":
		result = value{text: "node"}
	case name == "historysavepath":
		result.text = "consolehost_history.txt"
	case name == "transcript_path":
		result.text = name
	case ascii.OneOf(name, "length size status status_code returncode ok count"):
		result = value{text: "0"}
	case ascii.OneOf(name, "stdout content text name path fullname href"):
		result, result.items = v, nil
		if v.file != "" && v.file != instance && name == "name" {
			result = value{text: hole, file: v.file}
		}
	case v.taint&input != 0 && f.variables[optionKey(name)].text != "":
		result = f.variables[optionKey(name)]
	}
	result.ref = ref
	if v.variable != "" {
		result.variable = ascii.Clip(v.variable+"."+name, 0, maxRef)
	}
	return result
}

// index returns v[key]. What is looked up in a table is the table's, not the key's.
func (f *flow) index(v, key value) value {
	switch {
	case key.taint&environment != 0:
		return derived(v, key) // a loop over every name
	case key.isKnown() && !ascii.IsDigit(key.text[0]) && len(key.text) < maxRef:
		return f.member(v, key.text)
	case isEnvironment(v.ref):
		return opaque(0)
	}
	result := v.part()
	if v.items != nil {
		result.text = strings.Trim(v.text, "[] ")
	}
	return result
}

// format fills the slots of a printf or brace template.
func format(template value, arguments []value) value {
	var parts []value
	text := bounded(template.text)
	for _, argument := range arguments {
		at := strings.IndexAny(text, "%{")
		if at < 0 {
			parts = append(parts, derived(argument))
			continue
		}
		end := min(at+2, len(text))
		if text[at] == '{' {
			end = min(ascii.IndexFrom(text, at, "}")+1, len(text))
		} else if ascii.ByteAt(text, at+1) == 'd' {
			argument = value{text: "0"}
		}
		parts, text = append(parts, value{text: text[:at]}, argument), text[end:]
	}
	template.text = text
	return join("", append(parts, template, value{})...)
}

// module returns what an import names. One of the skill's own scripts is read
// first, so that values are followed from file to file.
func (f *flow) module(name string) value {
	imported := value{text: hole, ref: name}
	if f.doc.Language == language.Python {
		name = strings.ReplaceAll(name, ".", "/")
	} else if !strings.HasPrefix(name, ".") {
		return imported
	}
	if script := f.follower.scripts[scriptKey(path.Join(path.Dir(f.doc.Path), name))]; script != nil && f.enter() {
		defer f.leave()
		script.isImported = true
		imported.module = script.readScript(f.depth)
	}
	return imported
}

// scriptKey drops the extension, which imports leave out.
func scriptKey(file string) string {
	if language.Named(language.Extension(file)).IsCode() {
		return strings.TrimSuffix(file, path.Ext(file))
	}
	return file
}

// readScript follows a script once, however often it is imported.
func (u *unit) readScript(depth int) *flow {
	if u.script == nil {
		u.script = u.newFlow(inScript)
		u.script.depth = depth
		u.script.read(u.doc.Language, u.doc.Text, 0)
	}
	return u.script
}
