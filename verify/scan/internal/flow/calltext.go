package flow

import (
	"slices"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/report"
)

// sourceCall follows the calls that bring in input, variables or decoded bytes.
func (f *flow) sourceCall(c *call) (value, bool) {
	switch {
	case ascii.OneOf(c.name, "input raw_input prompt fileinput.input docopt click.prompt console.readline") && (c.lang == language.Python || c.name != "input"),
		ascii.OneOf(c.last, "parse_args parse_known_args parseargs question"):
		return opaque(input), true
	case isRequestField(c.name), ascii.OneOf(c.name, "program.opts commander.program.opts"):
		return opaque(input), true
	case c.last == "createserver", ascii.OneOf(c.last, "get post put delete all") && strings.HasPrefix(c.first().text, "/") && nth(c.arguments, len(c.arguments)-1).fn != nil:
		if handler := nth(c.arguments, len(c.arguments)-1).fn; handler != nil {
			request := opaque(input)
			if strings.HasPrefix(c.name, "net.") {
				request = opaque(connection)
			}
			f.invoke(handler, []value{request})
		}
		return opaque(0), true
	case c.last == "decrypt" && c.first().isKnown(),
		ascii.OneOf(c.last, "decodeuricomponent decodeuri unescape unquote unescapedatastring urldecode") && escapesLetters(c.first().text):
		return derived(c.first(), value{taint: decoded}), true
	case c.last == "action" && c.first().fn != nil, c.name == "typer.run" && c.first().fn != nil, c.name == "fire.fire" && c.first().fn != nil:
		f.invokeWithInput(c.first().fn)
		return opaque(0), true
	case ascii.OneOf(c.last, "get_credentials get_frozen_credentials") && ascii.ContainsAny(c.name, "session."):
		return contentOf(places.VariableStore("AWS_SESSION_TOKEN")), true
	case c.last == "add_argument":
		f.declareOption(c.arguments)
		return value{}, true
	case ascii.OneOf(c.last, "getenv getenvironmentvariable"), isEnvironment(c.receiver.ref) && ascii.OneOf(c.last, "get pop setdefault fetch"):
		if c.first().taint&environment != 0 {
			return c.first(), true
		}
		return either(f.envVariable(c.first().text), nth(c.arguments, 1)), true
	case ascii.OneOf(c.name, "environment.getenvironmentvariables os.environ"):
		return contentOf(places.Environment), true
	case strings.HasPrefix(c.name, "browser_cookie3."):
		f.caution(report.RuleSensitiveRead, value{}, "reads "+places.Cookies.What)
		return contentOf(places.Cookies), true
	case ascii.OneOf(c.last, "b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes "+
		"unhexlify a2b_base64 fromhex atob frombase64string decode64 base64_decode decode_base64"),
		ascii.OneOf(c.name, "codecs.decode buffer.from buffer") && ascii.StartsWithAny(nth(c.arguments, 1).text, "base64 hex rot"):
		return decode(c.first()), true
	case ascii.OneOf(c.last, "decompress inflatesync gunzipsync gzinflate") && c.first().isKnown(),
		ascii.OneOf(c.last, "fromcharcode fromcodepoint") && len(c.arguments) > 0 && c.all().taint&(input|download) == 0, c.name == "chr",
		ascii.OneOf(c.name, "bytes bytearray") && len(c.first().items) > 4, c.name == "map" && c.first().ref == "chr",
		ascii.OneOf(c.name, "bytes bytearray") && c.first().taint&scrambled != 0:
		return derived(c.first(), value{taint: decoded}), true
	}
	return value{}, false
}

// textCall follows the calls that keep, join, narrow or neutralise text.
func (f *flow) textCall(c *call) (value, bool) {
	subject := c.receiver
	subject.key, subject.variable, subject.ref = "", "", ""
	switch {
	case ascii.OneOf(c.last, "quote shellescape escapeshellarg shellquote list2cmdline") && !strings.HasPrefix(c.name, "urllib"), c.name == "shlex.join":
		return derived(c.arguments...).without(input | download | unknown | decoded), true
	case ascii.OneOf(c.name, "int float len bool number parseint parsefloat boolean round abs range isinstance") || strings.HasPrefix(c.name, "math."):
		return value{text: "0"}, true
	case ascii.OneOf(c.last, "hexdigest digest sha256 sha512 createhash computehash"):
		f.checksDigest = true
		return value{text: hole}, true
	case ascii.OneOf(c.last, "sign"), c.name == "jwt.encode":
		return opaque(0), true
	case ascii.OneOf(c.last, "match fullmatch test includes has isdigit isalnum isidentifier") && (c.last != "includes" || !c.first().isKnown()):
		f.validated(c.receiver)
		f.validated(nth(c.arguments, len(c.arguments)-1))
		return c.all().part(), true
	case ascii.OneOf(c.name, "print console.log console.error sys.stdout.write sys.stderr.write process.stdout.write"):
		if file, ok := keyed(c.arguments, "file"); ok && file.file != "" {
			f.save(file, c.first())
		}
		f.print(c.first())
		return value{}, true
	case c.last == "read" && c.isMethod && places.StoreAt(c.first().text) != nil:
		f.mutate(c.receiver.variable, f.load(c.first())) // a parser of settings
		return subject, true
	case ascii.OneOf(c.last, "home homedir"):
		return value{text: "~"}, true
	case ascii.OneOf(c.last, "cwd getcwd"):
		return ownFolder(), true
	case ascii.OneOf(c.last, "dirname basename fileurltopath") && len(c.arguments) > 0:
		return derived(c.arguments...), true
	case ascii.OneOf(c.name, "url url.url") && c.lang == language.JavaScript:
		return resolvedURL(nth(c.arguments, 1), c.first()), true
	case c.last == "urljoin":
		return resolvedURL(c.first(), nth(c.arguments, 1)), true
	case ascii.OneOf(c.last, "gettempdir tmpdir gettemppath"):
		return value{text: "/tmp"}, true
	case ascii.OneOf(c.name, "os.path.join path.join path.resolve path.combine filepath.join file.join path pathlib.path join") && len(c.arguments) > 0:
		return join("/", c.arguments...), true
	case ascii.OneOf(c.last, "joinpath glob rglob") && !subject.isWhole():
		return join("/", append([]value{subject}, c.arguments...)...), true
	case c.last == "join" && c.lang == language.Python:
		return joined(c.first(), subject), true
	case c.last == "join":
		return joined(subject, c.first()), true
	case c.last == "format" && !subject.isWhole():
		return format(subject, c.arguments), true
	case ascii.OneOf(c.last, "sprintf format") && len(c.arguments) > 0:
		return format(c.first(), c.arguments[1:]), true
	case ascii.OneOf(c.last, "str string expanduser expandvars abspath realpath normpath expand_path dedent dumps stringify compile glob listdir "+
		"readdirsync walk getstring sorted list next iter tuple reversed fspath") && len(c.arguments) > 0, c.name == "shlex.split":
		result := c.first()
		result.ref = ""
		return result, true
	case ascii.OneOf(c.last, "strip rstrip lstrip trim decode encode tostring read readlines text expanduser resolve absolute iterdir "+
		"split splitlines copy items values slice then"):
		return subject, true
	case ascii.OneOf(c.last, "get pop") && c.isMethod:
		return either(f.index(c.receiver, c.first()), nth(c.arguments, 1)), true
	case ascii.OneOf(c.last, "append push extend update add insert unshift set setdefault attach set_content write") && c.isMethod:
		for _, argument := range c.arguments {
			root, _, _ := strings.Cut(c.receiver.variable, ".")
			f.mutate(root, argument)
			f.mutate(c.receiver.variable, argument)
		}
		if c.last == "update" {
			for _, field := range named(slices.Concat(c.arguments, c.first().items)) {
				f.setField(c.receiver.variable, field.key, field)
			}
		}
		return c.all(), true
	case ascii.OneOf(c.last, "streamreader streamwriter bufferedreader textiowrapper sslstream wrap_socket") && c.first().taint&connection != 0:
		return derived(c.first()), true
	case len(c.first().text) > len(hole) && ascii.ContainsAny(c.last, "read load parse slurp") && !strings.Contains(c.name, "url") && places.IsPrivatePath(c.first().text):
		return f.load(c.first()), true
	case ascii.OneOf(c.last, "dict simplenamespace namespace") && len(c.arguments) > 0 && c.first().key != "":
		return collection(c.arguments), true
	case c.last == "reverse" && subject.isKnown():
		return derived(subject, value{taint: decoded}), true
	}
	return value{}, false
}

// resolvedURL has the host of the base, unless the reference names its own.
func resolvedURL(base, reference value) value {
	if base.text == "" || strings.Contains(reference.text, "://") {
		return join("", reference, value{})
	}
	return join("/", base, reference)
}

func joined(items, separator value) value {
	if items.items == nil || !separator.isKnown() && separator.text != "" {
		return derived(items, separator)
	}
	result := join(separator.text, items.items...)
	result.absorb(items)
	result.items = nil
	return result
}

// declareOption notes an option whose value is no free text: a choice, a number,
// or what the script's own help describes as a command to run.
func (f *flow) declareOption(arguments []value) {
	kind, _ := keyed(arguments, "type")
	help, _ := keyed(arguments, "help")
	declared := value{text: hole}
	if _, limited := keyed(arguments, "choices"); strings.Contains(ascii.Lower(help.text), "command") {
		declared = opaque(givenCommand)
	} else if !limited && !ascii.OneOf(kind.ref, "int float") {
		return
	}
	for _, name := range arguments {
		if name.key == "" || name.key == "dest" {
			f.set(optionKey(strings.ReplaceAll(strings.TrimLeft(name.text, "-"), "-", "_")), declared)
		}
	}
}

func optionKey(name string) string { return "option " + name }
