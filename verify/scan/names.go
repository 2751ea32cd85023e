package scan

import (
	"path"
	"strings"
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
		return value{text: lowerASCII(name)}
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
	return oneOf(ref, "os.environ os.environb process.env Bun.env Deno.env")
}

// isRequestField reports whether a name is what a web server was sent.
func isRequestField(ref string) bool {
	object, field, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(ref, "flask."), "bottle."), "ctx."), ".")
	return (object == "request" || object == "req") && oneOf(field, "args form values json get_json get_data GET POST query query_params body params")
}

func qualified(ref, name string) string {
	if oneOf(ref, "window globalThis global builtins __builtins__") {
		return name
	}
	return clip(ref+"."+name, 0, maxRef)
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
	if item, ok := keyed(v.items, lowerASCII(name)); ok {
		item.key = ""
		return item
	}
	result := v.part()
	switch {
	case isEnvironment(ref):
		result = environmentStore.content()
	case oneOf(ref, "sys.argv sys.stdin process.argv process.stdin Deno.args Bun.argv os.Args os.Stdin") ||
		isRequestField(ref) || (oneOf(v.variable, "req request") && isRequestField("request."+name)):
		result = opaque(input)
	case ref == "document.cookie":
		result = cookieStore.content()
	case ref == "sys.executable":
		result = value{text: "python"}
	case ref == "process.execPath":
		result = value{text: "node"}
	case name == "historysavepath":
		result.text = "consolehost_history.txt"
	case name == "transcript_path":
		result.text = name
	case oneOf(name, "length size status status_code returncode ok count"):
		result = value{text: "0"}
	case oneOf(name, "stdout content text name path fullname"):
		result, result.items = v, nil
		if v.file != "" && v.file != instance && name == "name" {
			result = value{text: hole, file: v.file}
		}
	case v.taint&input != 0 && f.variables[optionKey(name)].text != "":
		result = f.variables[optionKey(name)]
	}
	if result.ref = ref; v.variable != "" {
		result.variable = clip(v.variable+"."+name, 0, maxRef)
	}
	return result
}

// index returns v[key]. What is looked up in a table is the table's, not the key's.
func (f *flow) index(v, key value) value {
	switch {
	case key.taint&environment != 0:
		return derived(v, key) // a loop over every name
	case key.isKnown() && !isDigit(key.text[0]) && len(key.text) < maxRef:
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
			end = min(indexFrom(text, at, "}")+1, len(text))
		} else if byteAt(text, at+1) == 'd' {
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
	if f.language == python {
		name = strings.ReplaceAll(name, ".", "/")
	} else if !strings.HasPrefix(name, ".") {
		return imported
	}
	if script := f.scripts[scriptKey(path.Join(path.Dir(f.path), name))]; script != nil && f.enter() {
		defer f.leave()
		script.isImported = true
		imported.module = script.readScript(f.depth)
	}
	return imported
}

// scriptKey drops the extension, which imports leave out.
func scriptKey(file string) string {
	if languageNamed(extension(file)).isCode() {
		return strings.TrimSuffix(file, path.Ext(file))
	}
	return file
}

// readScript follows a script once, however often it is imported.
func (d *document) readScript(depth int) *flow {
	if d.script == nil {
		d.script = d.newFlow(inScript)
		d.script.depth = depth
		d.script.read(d.language, d.text, 0)
	}
	return d.script
}
