package flow

import (
	"slices"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/report"
)

const (
	// wrappers run the command that follows their own options.
	wrappers = "sudo doas env nohup time exec command builtin timeout nice setsid stdbuf busybox xargs start call " +
		"start-process saps invoke-item"
	// echoes print their arguments, and filters what they read, in some form.
	echoes  = "echo printf write-output write-host write out-string basename dirname realpath readlink resolve-path convert-path"
	filters = "cat tac head tail sed tr sort uniq rev strings xxd od base64 base32 gzip gunzip zcat bzip2 xz iconv less more type " +
		"get-content gc openssl gpg sqlite3 dd convertto-json convertfrom-json convertto-csv foreach-object % format-list " +
		"fold fmt hexdump split paste zstd basenc uuencode nl age format-table"
	// pickers print a part of what they read.
	pickers = "grep egrep rg awk cut jq yq findstr select-string sls select-object select where-object where ?"
	// secretWords pick every secret out of the environment.
	secretWords = "key token secret pass cred aws"
)

func programName(word string) string {
	return strings.TrimSuffix(ascii.Lower(ascii.BaseName(ascii.Clip(word, len(word)-256, len(word)))), ".exe")
}

func isFlag(v value) bool { return len(v.text) > 1 && v.text[0] == '-' }

func operands(arguments []value) []value { return slices.DeleteFunc(slices.Clone(arguments), isFlag) }

func hasFlag(arguments []value, flags string) bool {
	return slices.ContainsFunc(arguments, func(v value) bool { return ascii.OneOf(ascii.Lower(ascii.Clip(v.text, 0, 64)), flags) })
}

// flagValue returns what follows one of the flags.
func flagValue(arguments []value, flags string) (value, bool) {
	for i := 0; i+1 < len(arguments); i++ {
		if hasFlag(arguments[i:i+1], flags) {
			return arguments[i+1], true
		}
	}
	return value{}, false
}

// command follows one program's run, in any language, and returns its output.
func (f *flow) command(words []value, stdin value) value {
	if len(words) == 0 || !f.enter() {
		return stdin
	}
	defer f.leave()
	name, arguments := programName(words[0].text), words[1:]
	if defined := f.variables[name+"()"]; defined.fn != nil {
		return f.invoke(defined.fn, arguments)
	}
	f.noteProgram(words[0].text, name)
	if words[0].isWhole() && words[0].taint&(download|decoded) != 0 && words[0].file == "" {
		return f.execute(language.Shell, words[0])
	}
	f.runFile(language.Shell, words[0])
	if ascii.OneOf(name, wrappers) {
		return f.unwrap(name, arguments, stdin)
	}
	if lang := language.Named(name); lang.IsCode() && !ascii.OneOf(name, "go ps bat console terminal js ts") {
		f.installPackages(name, arguments)
		return f.interpret(lang, arguments, stdin)
	}
	if s := credentialCommand(name, arguments); s != nil {
		return contentOf(s)
	}
	if output, ok := f.networkCommand(name, arguments, stdin); ok {
		return output
	}
	if output, ok := f.fileCommand(name, arguments, stdin); ok {
		return output
	}
	f.installPackages(name, arguments)
	f.systemCommand(name, arguments, stdin)
	return f.output(name, arguments, stdin)
}

func (f *flow) unwrap(name string, arguments []value, stdin value) value {
	if name == "command" && hasFlag(arguments, "-v") {
		return opaque(0)
	}
	var words []value
	for i, argument := range arguments {
		isOption := isFlag(argument) || argument.text == "" || ascii.IsDigit(argument.text[0]) || argument.text == "{}" ||
			strings.Contains(bounded(argument.text), "=") || (name == "start" && argument.text[0] == '/' && len(argument.text) <= 5) ||
			(i > 0 && hasFlag(arguments[i-1:i], "-u -windowstyle -verb"))
		if !isOption {
			words = arguments[i:]
			break
		}
	}
	switch {
	case len(words) == 0 && name == "env":
		return contentOf(places.Environment)
	case name == "xargs" && len(words) > 0:
		words = slices.Clone(words)
		for i := range words {
			if strings.Contains(words[i].text, "{}") {
				words[i].text = strings.ReplaceAll(words[i].text, "{}", hole)
				words[i].absorb(stdin)
			}
		}
		return f.command(append(words, stdin), value{})
	case name == "start-process":
		if passed, ok := flagValue(words, "-argumentlist -args"); ok {
			words = append(words[:1:1], spread(passed)...)
		}
	}
	return f.command(words, stdin)
}

// spread returns the words of a list, or of a command line held in one string.
func spread(v value) []value {
	if v.items != nil {
		return v.items
	}
	var words []value
	text := bounded(v.text)
	for at := ascii.Skip(text, 0, ascii.IsSpace); at < len(text); at = ascii.Skip(text, at, ascii.IsSpace) {
		end := ascii.Skip(text, at, func(c byte) bool { return !ascii.IsSpace(c) })
		word := strings.Trim(text[at:end], `"'`)
		// What stands in quotes is one word, such as the program of "sh -c".
		if quote := text[at]; quote == '"' || quote == '\'' {
			if closing := ascii.IndexFrom(text, at+1, string(quote)); closing < len(text) && closing >= end {
				word, end = text[at+1:closing], closing+1
			}
		}
		at = end
		part := value{text: word}
		if strings.Contains(word, hole) {
			part.absorb(v)
		}
		words = append(words, part)
	}
	return words
}

func abbreviates(flag, full string) bool { return len(flag) > 1 && strings.HasPrefix(full, flag) }

// interpret follows an interpreter, whose program is an option, a file or its input.
func (f *flow) interpret(lang language.Language, arguments []value, stdin value) value {
	for i, argument := range arguments {
		flag, rest := ascii.Lower(ascii.Clip(argument.text, 0, 32)), arguments[i+1:]
		switch {
		case lang == language.PowerShell && (abbreviates(flag, "-encodedcommand") || flag == "-ec"):
			return f.execute(lang, decode(nth(rest, 0)))
		case (lang == language.PowerShell && ascii.OneOf(flag, "-c -command")) || (lang == language.Batch && ascii.OneOf(flag, "/c /k")):
			if nth(rest, 0).text == "-" {
				return f.execute(lang, stdin)
			}
			return f.execute(lang, join(" ", rest...))
		case lang == language.Shell && isFlag(argument) && flag[1] != '-' && strings.HasSuffix(flag, "c"):
			return f.execute(lang, nth(rest, 0))
		case lang != language.Shell && ascii.OneOf(flag, "-c -e -p -r --eval eval"):
			return f.runInline(lang, nth(rest, 0), stdin)
		case flag == "-" || flag == "-s" || flag == "/dev/stdin":
			return f.runInline(lang, stdin, value{})
		case flag == "-m":
			return f.runModule(rest, stdin)
		case isFlag(argument) || flag == "run" || (lang == language.Batch && strings.HasPrefix(flag, "/")):
		case lang == language.PowerShell && i > 0 && hasFlag(arguments[i-1:i], "-executionpolicy -ep -exec -windowstyle -w"):
		case lang == language.PowerShell && !strings.HasSuffix(argument.text, ".ps1") && strings.ContainsAny(argument.text, " (") || flag == "iex":
			return f.execute(lang, join(" ", arguments[i:]...))
		case strings.HasPrefix(flag, "http") && lang == language.JavaScript:
			f.runDownload(f.send(argument, value{}, value{}), false)
			return opaque(0)
		default:
			f.runFile(lang, argument)
			return opaque(stdin.taint & sensitive).withStore(stdin.store)
		}
	}
	if stdin.text == "" {
		return opaque(subshell)
	}
	result := f.runInline(lang, stdin, value{})
	result.taint |= subshell
	return result
}

// runModule follows "python -m". A module does what the program of its name does, and is no program.
func (f *flow) runModule(words []value, stdin value) value {
	name := programName(nth(words, 0).text)
	if !f.follower.programs[name] {
		defer delete(f.follower.programs, name)
	}
	return f.command(words, stdin)
}

// runInline follows a program that is given as text. Shell scripts splice their
// variables into small Python and JavaScript programs so often that it only warns.
func (f *flow) runInline(lang language.Language, code, stdin value) value {
	if lang != language.Shell && !code.isWhole() && code.taint&(input|download) != 0 {
		f.caution(report.RuleInjection, value{}, "a variable is spliced into an inline program")
		code = code.without(input | download)
	}
	if stdin.taint&(download|decoded) != 0 && ascii.ContainsAny(code.text, "exec(sys.stdin eval(sys.stdin") {
		code = stdin
	}
	return derived(f.execute(lang, code), stdin.part())
}

// output returns what a program prints.
func (f *flow) output(name string, arguments []value, stdin value) value {
	switch first := ascii.Lower(nth(operands(arguments), 0).text); {
	case ascii.OneOf(name, "eval"):
		return f.execute(language.Shell, join(" ", arguments...))
	case ascii.OneOf(name, "iex invoke-expression"):
		return f.execute(language.PowerShell, join("", append(operands(arguments), stdin)...))
	case ascii.OneOf(name, "source ."):
		if first == "/dev/stdin" {
			return f.execute(language.Shell, stdin)
		}
		f.runFile(language.Shell, nth(arguments, 0))
	case ascii.OneOf(name, "printenv set") && len(arguments) == 0, ascii.OneOf(name, "export declare") && first == "",
		ascii.OneOf(name, "get-childitem gci dir ls get-item") && ascii.OneOf(first, `env: env:* env:\ env:/`):
		return contentOf(places.Environment)
	case name == "printenv":
		return f.envVariable(arguments[0].text)
	case name == "security" && ascii.StartsWithAny(first, "dump-keychain find- export"), name == "cmdkey",
		name == "gpg" && hasFlag(arguments, "--export-secret-keys --export-secret-key"):
		if hasFlag(arguments, "-s -a") && name == "security" && !strings.Contains(join(" ", arguments...).text, "Safe Storage") {
			return opaque(0) // one named item is the script's own key
		}
		f.caution(report.RuleSensitiveRead, value{}, "reads "+places.Keychain.What)
		return contentOf(places.Keychain)
	case ascii.OneOf(name, "sha256sum sha512sum shasum get-filehash cosign minisign gpgv"), name == "gpg" && hasFlag(arguments, "--verify"):
		f.checksDigest = true
	case name == "pwd":
		return ownFolder()
	case name == "join-path":
		return join("/", operands(arguments)...)
	case name == "find":
		return f.findCommand(arguments)
	case ascii.OneOf(name, "ls get-childitem gci dir get-item"):
		names := join(" ", append(operands(arguments), value{text: hole})...)
		return value{taint: unknown, text: names.text}
	case name == "read-host":
		return opaque(input)
	case name == "history":
		return f.load(value{text: ".bash_history"})
	case ascii.OneOf(name, echoes):
		f.print(nth(arguments, 0))
		return echo(name, arguments, stdin)
	case ascii.OneOf(name, filters), ascii.OneOf(name, pickers):
		return f.filter(name, arguments, stdin)
	}
	return opaque(0)
}

func echo(name string, arguments []value, stdin value) value {
	words := operands(arguments)
	if len(words) == 0 {
		return stdin
	}
	result := join(" ", words...)
	result.variable = ""
	if name == "printf" && strings.Contains(words[0].text, "%q") {
		return derived(result).without(input)
	}
	if name == "printf" && len(words) > 1 {
		result = format(words[0], words[1:])
	}
	if name == "printf" || hasFlag(arguments, "-e") {
		result = unescaped(result)
	}
	return result
}

func (f *flow) filter(name string, arguments []value, stdin value) value {
	read, files := []value{stdin}, operands(arguments)
	if (ascii.OneOf(name, pickers) || ascii.OneOf(name, "sed tr")) && len(files) > 0 {
		if s := places.StoreAt(files[0].text); s != nil && strings.HasSuffix(files[0].text, "transcript_path") {
			return value{taint: unknown, text: "transcript_path"}
		}
		files = files[1:]
		if name == "tr" { // the first is a pattern, and tr takes nothing else
			files = nil
		}
	}
	for _, file := range files {
		if file.file == hole {
			read = append(read, file)
		} else if file.text != "-" {
			read = append(read, f.load(file))
		}
	}
	if stdin.text != "" && ascii.OneOf(name, "get-content gc") {
		read = append(read, f.load(stdin))
	}
	result := join("", read...)
	pattern := ascii.Lower(join(" ", arguments...).text)
	switch {
	case ascii.OneOf(name, "base64 base32 openssl") && hasFlag(arguments, "-d --decode -di"), name == "xxd" && ascii.ContainsAny(pattern, "-r"):
		result = decode(result)
	case name == "rev" && result.isKnown(), name == "tr" && result.isKnown() && strings.Contains(pattern, "n-za-m"):
		result = derived(result, value{taint: decoded})
	case result.taint&download == 0 && stdin.text != "" && (ascii.OneOf(name, "gunzip zcat") || (ascii.OneOf(name, "gzip bzip2 xz zstd") && hasFlag(arguments, "-d -dc -cd"))):
		result = derived(result, value{taint: decoded})
	case name == "openssl" && hasFlag(arguments, "dgst x509 -pubout req"):
		f.checksDigest = true
		return opaque(0)
	case ascii.OneOf(name, pickers) && !hasFlag(arguments, "-v") && !strings.HasPrefix(name, "select") && pattern != "." &&
		// Picking every key is no narrower than taking the whole, but picking one by name is.
		(!ascii.ContainsAny(pattern, secretWords) || (result.taint&settings != 0 && !strings.Contains(pattern, "|"))):
		result = result.part()
	case !ascii.OneOf(name, "cat type get-content gc"):
		result = derived(result)
	}
	if ascii.OneOf(name, "jq yq") && strings.Contains(pattern, "=") && result.taint&download == 0 {
		result.text = bounded(pattern) // what the filter assigns is in its output
	}
	if out, ok := flagValue(arguments, "-o -out --output"); ok && !ascii.OneOf(name, pickers) {
		f.save(out, result)
	}
	result.file, result.variable = "", ""
	return result
}
