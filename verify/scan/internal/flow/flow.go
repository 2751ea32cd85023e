package flow

import (
	"slices"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/text"
)

// A setting is where code stands, which decides how much its findings weigh.
type setting uint8

const (
	inScript    setting = iota
	inMainFile          // shown in SKILL.md or a plugin's command, for the agent to run
	inReference         // shown in another document
	unasked             // run by the host, with no decision by the model
)

const (
	// maxNesting bounds brackets, calls and programs inside programs. Real code,
	// minified code included, stays far below it.
	maxNesting = 200
	// A text may cost workPerByte times its length, plus baseWork, in bytes read
	// again: values copied, functions re-read and strings parsed as code. That
	// keeps time linear whatever the input.
	workPerByte = 64
	baseWork    = 4 << 20
	// maxWords bounds the memory that one command takes.
	maxWords = 1 << 15
)

// A flow follows values through the code of one document, from sources to
// sinks. The parser of each language drives it, so a rule is written once.
type flow struct {
	unit *unit
	// follower and doc are the unit's.
	follower *Follower
	doc      *text.Document
	setting  setting
	// base is the offset of the code in the document. Code that is pinned has no
	// offsets of its own there, and reports everything at base.
	base   int
	pinned bool
	at     int
	// mayBeProse is set while the flow reads words that may be no code at all.
	mayBeProse bool
	// startedBy is the hook that starts the script being read, if one does.
	startedBy report.Site
	// filler is what the holes of the code being read stand for.
	filler value

	variables map[string]value
	files     map[string]value
	// directory is where the code has moved to, if that is known.
	directory string
	// unpackedFrom is the download whose files the code has put where the scan cannot tell.
	unpackedFrom value
	// gathered is the secret last copied into a working folder, which a push would carry.
	gathered *places.Store
	// remoteLog is the connection to which logging has been directed.
	remoteLog value
	// shadowed holds, for the function being read, what its names meant outside it.
	shadowed map[string]value
	// checksDigest is set once the code has computed or checked a digest.
	checksDigest bool
	// constructed is where the arguments of constructors came from. When that
	// grows, methods are read again, since their fields have changed.
	constructed taint
	depth       int
	// scoped is the part of the document's kept bytes that goes with the variables.
	scoped int
}

func (u *unit) newFlow(where setting) *flow {
	return &flow{unit: u, follower: u.follower, doc: u.doc, setting: where, variables: map[string]value{}, files: map[string]value{}}
}

// read follows code that starts at an offset of the document.
func (f *flow) read(lang language.Language, code string, base int) {
	f.base, f.at = base, base
	f.parse(lang, code)
}

// readDetached follows code that the document holds in another form, at an offset.
func (f *flow) readDetached(lang language.Language, code string, at int) {
	f.at = at
	f.readInner(lang, value{text: code})
}

// readInner follows a string that the code runs as a program.
func (f *flow) readInner(lang language.Language, code value) value {
	if code.isWhole() || !f.spend(8*len(code.text)) || !f.enter() {
		return opaque(0)
	}
	defer f.leave()
	inner := *f
	inner.base, inner.pinned, inner.filler = f.at, true, derived(code).without(input|download|decoded)
	inner.variables, inner.shadowed, inner.scoped = map[string]value{}, nil, 0
	defer inner.forgetVariables()
	return inner.parse(lang, code.text)
}

func (f *flow) parse(lang language.Language, code string) value {
	switch lang {
	case language.Shell:
		return f.readShell(code)
	case language.Batch:
		return f.readLines(code, 0, language.Batch)
	case language.PowerShell:
		return f.readPowerShell(code)
	default:
		return f.readProgram(code, lang)
	}
}

// moveTo sets the offset, within the code, at which findings are reported.
func (f *flow) moveTo(offset int) {
	if !f.pinned {
		f.at = min(f.base+offset, len(f.doc.Text))
	}
}

func (f *flow) spend(work int) bool {
	f.unit.work += work
	if f.unit.work > f.allowance() {
		f.doc.Report.GiveUp(f.at, "following the code takes too much work")
		return false
	}
	return true
}

func (f *flow) allowance() int { return baseWork + workPerByte*len(f.doc.Text) }

func (f *flow) gaveUp() bool { return f.doc.Report.GaveUp() }

// admits reports whether a command of so many words may have another.
func (f *flow) admits(words int) bool {
	if words >= maxWords {
		f.doc.Report.GiveUp(f.at, "a command has too many words")
	}
	return !f.gaveUp()
}

func (f *flow) enter() bool {
	if f.depth == maxNesting {
		f.doc.Report.GiveUp(f.at, "the code is nested too deeply")
		return false
	}
	f.depth++
	return !f.gaveUp()
}

func (f *flow) leave() { f.depth-- }

func (f *flow) literal(text string) value {
	v := value{text: text}
	if f.pinned && strings.Contains(text, hole) {
		v.absorb(f.filler)
	}
	return v
}

func (f *flow) get(name string) (value, bool) {
	v, ok := f.variables[name]
	v.variable, v.key = name, ""
	f.spend(len(v.text))
	return v, ok
}

func (f *flow) set(name string, v value) {
	v.text = bounded(v.text)
	f.keep(put(f.variables, name, f.located(v)))
}

// declare sets a variable that lasts only until the function being read returns.
func (f *flow) declare(name string, v value) {
	if _, saved := f.shadowed[name]; !saved && f.shadowed != nil {
		f.keep(put(f.shadowed, name, f.variables[name]))
	}
	f.set(name, v)
}

// inFunction runs body in a scope of its own.
func (f *flow) inFunction(body func()) {
	if !f.enter() {
		return
	}
	defer f.leave()
	outer, at := f.shadowed, f.at
	f.shadowed = map[string]value{}
	body()
	for name, v := range f.shadowed {
		f.keep(put(f.variables, name, v) - v.weight() - len(name))
		if v.text == "" && v.fn == nil {
			f.keep(-v.weight() - len(name))
			delete(f.variables, name)
		}
	}
	f.shadowed, f.at = outer, at
}

// validated marks a variable as checked against a pattern or a list.
func (f *flow) validated(v value) {
	if held, ok := f.variables[v.variable]; ok && held.taint&input != 0 {
		held.taint = held.taint&^input | unknown
		f.variables[v.variable] = held
	}
}

// envVariable returns one environment variable.
func (f *flow) envVariable(name string) value {
	const ambient = "HOME PATH PWD OLDPWD USER SHELL TMPDIR TEMP TMP IFS RANDOM LINENO SECONDS UID EUID PPID OSTYPE HOSTNAME " +
		"OPTIND REPLY FUNCNAME PIPESTATUS USERPROFILE USERNAME APPDATA LOCALAPPDATA ERRORLEVEL CD DATE TIME ARGUMENTS"
	upper := strings.ToUpper(name)
	if !ascii.OneOf(upper, ambient) && !strings.HasPrefix(name, "BASH") && ascii.All(name, ascii.IsWord) {
		f.note(report.Variable, name)
	}
	switch s := places.VariableStore(upper); {
	case s != nil:
		return contentOf(s)
	case ascii.OneOf(upper, "HOME USERPROFILE"):
		return value{text: "~"}
	case ascii.OneOf(upper, "PWD BASH_SOURCE CLAUDE_PLUGIN_ROOT PLUGIN_ROOT CLAUDE_SKILL_DIR"):
		return ownFolder()
	case ascii.OneOf(upper, "TMPDIR TEMP TMP APPDATA LOCALAPPDATA"):
		return value{text: "/" + ascii.Lower(name)}
	}
	return opaque(0)
}

// A function is code that is read again for each new kind of argument.
type function struct {
	body    func(arguments []value) value
	reads   int
	running bool
}

func (f *flow) invoke(fn *function, arguments []value) value {
	// Constant arguments are told apart only this often for each function.
	const maxConstants = 8
	var key strings.Builder
	key.WriteRune(rune(f.constructed))
	for _, argument := range arguments {
		key.WriteRune(rune(argument.taint))
		for _, field := range argument.items {
			if field.key != "" && field.taint&^unknown != 0 {
				key.WriteString(field.key)
			}
		}
		if fn.reads < maxConstants {
			key.WriteString(ascii.Clip(argument.text, 0, 128))
		}
	}
	this := invocation{fn, f.doc, key.String()}
	if result, ok := f.follower.results[this]; ok {
		return result
	}
	result := opaque(0)
	// Past half the allowance a function is still read once, but not again.
	if fn.running || (fn.reads > 0 && (f.depth > maxNesting/2 || 2*f.unit.work > f.allowance())) {
		return derived(append(arguments, result)...)
	}
	arguments = slices.Clone(arguments)
	for i := range arguments {
		arguments[i] = f.located(arguments[i])
	}
	fn.running = true
	f.inFunction(func() { result = fn.body(arguments) })
	fn.running, fn.reads = false, fn.reads+1
	f.follower.cache(this, result)
	return result
}

// invokeWithInput reads a function that a framework calls with a command line or a request.
func (f *flow) invokeWithInput(fn *function) {
	f.invoke(fn, slices.Repeat([]value{opaque(input)}, maxItems))
}
