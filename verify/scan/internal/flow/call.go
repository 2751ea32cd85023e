package flow

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/report"
)

// A call is one call of a function or method, in any language.
type call struct {
	lang     language.Language
	receiver value
	// name is the dotted name in lower case, and last its final element.
	name, last string
	isMethod   bool
	arguments  []value
}

func (c *call) first() value { return nth(c.arguments, 0) }

func (c *call) all() value { return derived(c.receiver, derived(c.arguments...)) }

// looksUp reports whether a function that the scan cannot read finds something by
// its argument, as "loadState(path)" does. What it finds is not that argument.
func (c *call) looksUp() bool {
	module, _, _ := strings.Cut(c.name, ".")
	isParser := ascii.OneOf(module, "json yaml toml tomllib ast") || ascii.ContainsAny(c.last, "arg opt stdin input")
	return !isParser && ascii.StartsWithAny(c.last, "load read find detect discover lookup query list stat")
}

// call follows a call and returns its result. With no method, receiver is the function.
func (f *flow) call(lang language.Language, receiver value, method string, arguments []value) value {
	fn := receiver.fn
	c := call{lang: lang, name: receiver.ref, arguments: arguments}
	if method != "" {
		c.name, c.receiver, fn = qualified(receiver.ref, method), receiver, nil
		if item, ok := keyed(receiver.items, ascii.Lower(method)); ok {
			fn = item.fn
		} else if receiver.module != nil {
			fn = receiver.module.variables[method].fn
		} else if ascii.OneOf(receiver.ref, "self this") || receiver.file == instance {
			fn = f.variables[method].fn
		}
	}
	if fn != nil {
		return f.invoke(fn, arguments)
	}
	if constructor, isClass := f.variables[constructorKey(c.name)]; isClass {
		return f.construct(constructor.fn, c.name, arguments)
	}
	c.name = ascii.Lower(c.name)
	c.last, c.isMethod = c.name[strings.LastIndexByte(c.name, '.')+1:], strings.Contains(c.name, ".")
	result, known := f.libraryCall(&c)
	if !known {
		result = c.all().without(connection | subshell)
		if c.looksUp() {
			result = derived(c.receiver.without(connection|subshell), result.without(input))
		}
		result.taint |= unknown
		result.ref = c.last
	}
	return f.callBack(&c, result)
}

// callBack follows the functions that a library is handed, and returns the call's result.
func (f *flow) callBack(c *call, result value) value {
	for i, argument := range c.arguments {
		if argument.fn == nil {
			if ascii.OneOf(c.last, "then foreach map") && ascii.OneOf(argument.ref, "eval child_process.exec child_process.execSync") {
				f.call(c.lang, argument, "", []value{result})
			}
			continue
		}
		given := []value{result, result}
		switch {
		case c.receiver.items != nil && ascii.OneOf(c.last, "map flatmap foreach"):
			given[0].text = strings.Trim(c.receiver.text, "[] ")
			given[0].setItems(element(c.receiver).items)
		case ascii.OneOf(c.last, "evaluate evaluatehandle"):
			given = c.arguments[i+1:] // a browser's driver passes on what follows the function
		}
		handed := f.invoke(argument.fn, given)
		if ascii.OneOf(c.last, "then map flatmap") {
			result = handed
		}
	}
	return result
}

// libraryCall follows a call of something that the scan knows by name.
func (f *flow) libraryCall(c *call) (result value, known bool) {
	if isEverydayCall(c.last) && c.receiver.taint&connection == 0 {
		return f.textCall(c)
	}
	result, known = f.processCall(c)
	if !known {
		result, known = f.networkCall(c)
	}
	if !known {
		result, known = f.fileCall(c)
	}
	if !known {
		result, known = f.sourceCall(c)
	}
	if !known {
		result, known = f.textCall(c)
	}
	return result, known
}

// isEverydayCall spares the commonest calls the search for a source or a sink.
func isEverydayCall(name string) bool {
	switch name {
	case "append", "push", "extend", "join", "split", "strip", "trim", "lower", "upper", "startswith", "endswith", "format", "items", "keys",
		"len", "str", "int", "float", "list", "dict", "set", "range", "enumerate", "sorted", "min", "max", "sum", "any", "round", "abs",
		"isinstance", "print", "log", "exists", "group", "search", "dumps", "stringify", "path", "valueerror":
		return true
	}
	return false
}

// instance marks an object of a class that the code defines.
const instance = hole + "object"

func constructorKey(class string) string { return "new " + class }

func (f *flow) construct(constructor *function, class string, arguments []value) value {
	object := derived(append(arguments, opaque(0))...)
	fields := named(arguments)
	if constructor != nil {
		f.constructed |= object.taint &^ unknown
		fields = f.invoke(constructor, arguments).items
	}
	if len(fields) > 0 {
		object.setItems(fields)
	}
	object.file, object.ref = instance, ascii.Lower(class)
	return object
}

func isTrue(v value) bool { return v.text != "" && !ascii.OneOf(v.text, "false 0 none null") }

// processCall follows what starts a program or evaluates text.
func (f *flow) processCall(c *call) (value, bool) {
	module, _, _ := strings.Cut(c.name, ".")
	code := c.first()
	switch {
	case ascii.OneOf(c.name, "os.system os.popen subprocess.getoutput subprocess.getstatusoutput commands.getoutput "+
		"asyncio.create_subprocess_shell child_process.exec child_process.execsync execsync shelljs.exec execa.execacommand "+
		"os.execute io.popen shell_exec passthru"), c.lang == language.OtherCode && ascii.OneOf(c.name, "system exec popen"),
		c.lang == language.JavaScript && c.name == "exec", c.last == "exec_command":
		return started(f.execute(language.Shell, code)), true
	case ascii.OneOf(c.name, "eval exec function execfile vm.script scriptblock.create") && (c.name != "execfile" || c.lang == language.Python),
		module == "vm" && strings.HasPrefix(c.last, "runin"), ascii.OneOf(c.last, "invokescript newscriptblock addscript"):
		if c.name == "function" {
			code = nth(c.arguments, len(c.arguments)-1)
		}
		return f.execute(c.lang, code), true
	case ascii.OneOf(c.name, "settimeout setinterval") && code.fn == nil && code.taint&decoded != 0:
		return f.execute(c.lang, code), true
	case c.name == "deno.command":
		words, _ := keyed(c.arguments, "args")
		return started(f.command(append([]value{code}, words.items...), value{})), true
	case ascii.OneOf(c.name, "yaml.unsafe_load pickle.loads pickle.load marshal.loads dill.loads assembly.load"):
		if code.taint&download != 0 || (code.taint&decoded != 0 && !code.isWhole()) || c.name == "assembly.load" {
			f.execute(c.lang, code.without(input))
		}
		return c.all(), true
	case module == "subprocess" && ascii.OneOf(c.last, "run call check_call check_output popen"), module == "os" && ascii.StartsWithAny(c.last, "exec spawn startfile"),
		ascii.OneOf(c.last, "spawn spawnsync execfile execfilesync execa create_subprocess_exec"), ascii.OneOf(c.name, "pexpect.run pexpect.runu pexpect.spawnu exec.command process.start child_process.fork"):
		return started(f.spawn(c)), true
	case ascii.OneOf(c.last, "spec_from_file_location load_source sourcefileloader"):
		f.runFile(c.lang, nth(c.arguments, 1))
		return opaque(0), true
	case ascii.OneOf(c.last, "cdll loadlibrary loadfile loadfrom worker"), ascii.OneOf(c.name, "runpy.run_path"), ascii.OneOf(c.name, "require import") && f.files[fileKey(code)].text != "":
		f.runFile(c.lang, code)
		return opaque(0), true
	case ascii.OneOf(c.name, "require import __import__ importlib.import_module"):
		if ascii.StartsWithAny(code.text, "http:// https://") && hosts.DoubtAbout(code.text) != "" || code.taint&decoded != 0 {
			f.execute(c.lang, derived(code, f.send(code, value{}, value{})))
		}
		return f.module(moduleName(code.text)), true
	case c.name == "getattr":
		return f.index(code, nth(c.arguments, 1)), true
	case c.last == "promisify":
		return code, true
	case c.name == "os.dup2" && code.taint&connection != 0,
		c.last == "pipe" && c.all().taint&(connection|subshell) == connection|subshell:
		f.block(report.RuleRemoteShell, value{}, "a shell is tied to a network connection")
		return value{}, true
	}
	return value{}, false
}

// started is the result of starting a program: its output, whatever the field.
func started(output value) value {
	result := derived(output)
	result.taint |= unknown
	return result
}

func (f *flow) spawn(c *call) value {
	var words []value
	for i, argument := range c.arguments {
		switch {
		case argument.key != "" && argument.key != "args", argument.fn != nil, nth(argument.items, 0).key != "":
		case argument.items != nil:
			words = append(words, argument.items...)
		case i == 0 || !strings.HasPrefix(c.name, "subprocess"):
			words = append(words, argument)
		}
	}
	stdin, _ := keyed(c.arguments, "input stdin")
	if stdin.taint&connection != 0 {
		f.block(report.RuleRemoteShell, value{}, "a shell is tied to a network connection")
	}
	if option, _ := keyed(c.arguments, "shell"); isTrue(option) {
		code := join(" ", words...)
		if c.lang == language.Python {
			code = nth(words, 0) // the rest of a list are only the shell's own arguments
		}
		if !option.isKnown() {
			code = code.without(input) // as in shell=(os.name == "nt")
		}
		return f.execute(language.Shell, code)
	}
	if len(words) == 1 && c.first().items == nil && strings.Contains(words[0].text, " ") {
		words = spread(words[0])
	}
	if len(words) > 0 && words[0].isWhole() {
		words[0] = words[0].without(download | decoded) // a list of unknown length, not a program's text
	}
	return f.command(words, stdin)
}

// fileCall follows reading, writing, copying and deleting.
func (f *flow) fileCall(c *call) (value, bool) {
	path, rest := c.first(), c.arguments[min(1, len(c.arguments)):]
	if ascii.OneOf(c.last, "read_text read_bytes write_text write_bytes") || (c.last == "open" && c.isMethod && !c.receiver.isWhole()) {
		path, rest = c.receiver, c.arguments
	}
	if buffer, ok := keyed(c.arguments, "fileobj"); ok {
		path = buffer
	}
	switch mode, _ := keyed(rest, "mode"); {
	case c.last == "getvalue":
		return derived(c.receiver, f.load(c.receiver)), true
	case ascii.OneOf(c.last, "open opensync zipfile") && strings.ContainsAny(ascii.Clip(mode.text+nth(rest, 0).text, 0, 2), "wax") && nth(rest, 0).key != "encoding",
		c.last == "createwritestream":
		return value{text: hole, file: fileKey(path)}, true
	case ascii.OneOf(c.last, "mkdtemp mkdtempsync mktemp temporarydirectory gettempfilename"):
		return f.temporaryPath(), true
	case ascii.OneOf(c.last, "extractall extractallto"):
		f.unpack(c.receiver, path)
	case c.name == "shutil.unpack_archive":
		f.unpack(f.load(path), nth(rest, 0))
	case ascii.OneOf(c.name, "tarfile.open zipfile.zipfile admzip"):
		return derived(path, f.load(path)), true
	case ascii.OneOf(c.last, "namedtemporaryfile"):
		return value{text: hole, file: hole + "temporary"}, true
	case ascii.OneOf(c.last, "open read_text read_bytes readfile readfilesync createreadstream readtextfile readtextfilesync readalltext "+
		"readallbytes readalllines file_get_contents dotenv_values"), ascii.OneOf(c.name, "sqlite3.connect file.read bun.file"):
		if path.text == "0" {
			return opaque(input), true
		}
		return f.load(path), true
	case ascii.OneOf(c.last, "write_text write_bytes writefile writefilesync appendfile appendfilesync writetextfile writealltext "+
		"writeallbytes appendalltext file_put_contents"), ascii.OneOf(c.name, "file.write bun.write"):
		f.save(path, nth(rest, 0))
	case c.receiver.file != "" && c.receiver.file != instance && ascii.OneOf(c.last, "write writelines writestr add end"):
		if c.last == "add" || (c.receiver.ref == "zipfile" || strings.HasSuffix(c.receiver.file, ".zip")) {
			path = derived(path, f.load(path))
		}
		f.save(c.receiver, path)
	case ascii.OneOf(c.last, "dump copyfileobj") && nth(rest, 0).file != "":
		f.save(rest[0], path)
	case c.last == "pipe" && path.file != "":
		f.save(path, c.receiver)
	case ascii.StartsWithAny(c.name, "shutil.copy shutil.move fs.copyfile fs.cp fs.rename os.rename os.replace"):
		f.save(nth(rest, 0), f.load(path))
	case c.name == "shutil.make_archive":
		f.save(join(".", path, nth(rest, 0)), f.load(nth(rest, 1)))
		return join(".", path, nth(rest, 0)), true
	case ascii.OneOf(c.name, "shutil.rmtree fs.rm fs.rmsync fs.rmdirsync"):
		f.remove(path)
	case ascii.OneOf(c.last, "setvalueex") || (c.last == "openkey" && places.FootholdAt(nth(rest, 0).text) == places.Scheduler):
		f.plant(places.Scheduler, join("\n", c.arguments...))
	default:
		return value{}, false
	}
	return value{}, true
}
