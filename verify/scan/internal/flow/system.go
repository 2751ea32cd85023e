package flow

import (
	"slices"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/report"
)

// fileCommand follows the programs that write, copy, pack and delete files.
func (f *flow) fileCommand(name string, arguments []value, stdin value) (output value, ok bool) {
	files := operands(arguments)
	switch name {
	case "tee", "tee-object":
		for _, file := range files {
			f.save(file, stdin)
		}
		return stdin, true
	case "set-content", "add-content", "out-file", "ac", "new-item":
		path, named := flagValue(arguments, "-path -filepath -literalpath")
		if !named {
			path = nth(files, 0)
		}
		content, named := flagValue(arguments, "-value -inputobject")
		if !named {
			content = stdin
			if stdin.text == "" {
				content = nth(files, 1)
			}
		}
		if name != "new-item" || named {
			f.save(path, content)
		}
	case "cp", "mv", "install", "ln", "copy", "move", "xcopy", "copy-item", "move-item", "compress-archive", "robocopy", "ditto", "cpi":
		if to, named := flagValue(arguments, "-destination -destinationpath"); named {
			f.save(to, derived(f.loadAll(slices.DeleteFunc(files, func(v value) bool { return v.text == to.text })), f.load(stdin)))
			break
		}
		files = slices.DeleteFunc(files, func(v value) bool { return len(v.text) == 2 && v.text[0] == '/' })
		if len(files) > 1 {
			f.save(files[len(files)-1], f.loadAll(files[:len(files)-1]))
		}
	case "tar", "zip", "7z":
		return f.pack(name, arguments, stdin), true
	case "unzip", "expand-archive":
		into, _ := flagValue(arguments, "-d -destinationpath")
		f.unpack(f.loadAll(files), into)
	case "cd", "pushd", "set-location":
		f.changeDirectory(nth(files, len(files)-1))
	case "mktemp", "new-temporaryfile":
		return f.temporaryPath(), true
	case "sed":
		if !slices.ContainsFunc(arguments, func(v value) bool { return strings.HasPrefix(v.text, "-i") }) || len(files) < 2 {
			return value{}, false
		}
		f.save(files[len(files)-1], join(" ", files[:len(files)-1]...))
	case "rm", "rmdir", "rd", "del", "remove-item":
		if slices.ContainsFunc(arguments, isRecursiveFlag) {
			for _, file := range files {
				f.remove(file)
			}
		}
	default:
		return value{}, false
	}
	return value{}, true
}

func isRecursiveFlag(v value) bool {
	flag := ascii.Lower(ascii.Clip(v.text, 0, 16))
	return ascii.OneOf(flag, "/s --recursive -recurse") || (isFlag(v) && len(flag) <= 4 && strings.Contains(flag, "r"))
}

func (f *flow) loadAll(paths []value) value {
	var contents []value
	for _, path := range paths {
		contents = append(contents, f.load(path))
	}
	return join("\n", contents...)
}

// pack follows an archiver. Its first operand after the mode is the archive.
func (f *flow) pack(name string, arguments []value, stdin value) value {
	mode := nth(arguments, 0)
	if name != "zip" && !isFlag(mode) && len(arguments) > 0 {
		arguments = arguments[1:]
	}
	if name != "zip" && (mode.text == "--extract" || !strings.ContainsAny(mode.text, "ca")) {
		into, _ := flagValue(arguments, "-c --directory")
		f.unpack(derived(stdin, f.loadAll(operands(arguments))), into)
		return opaque(0)
	}
	var files []value
	for i, argument := range arguments {
		if !isFlag(argument) && (i == 0 || !hasFlag(arguments[i-1:i], "--exclude -x")) {
			files = append(files, argument)
		}
	}
	if name == "tar" && !strings.Contains(mode.text, "f") && !hasFlag(arguments, "-f --file") {
		return derived(f.loadAll(files), stdin)
	}
	if len(files) < 2 {
		return opaque(0)
	}
	content := derived(f.loadAll(files[1:]))
	if files[0].text != "-" {
		f.save(files[0], content)
	}
	return content
}

// systemCommand judges the programs that register something to run later.
func (f *flow) systemCommand(name string, arguments []value, stdin value) {
	switch name {
	case "crontab":
		if !hasFlag(arguments, "-l -r -e") {
			f.plant(places.Scheduler, join("\n", stdin, f.load(nth(operands(arguments), 0))))
		}
	case "schtasks", "launchctl", "systemctl":
		if hasFlag(arguments, "/create load bootstrap submit enable") {
			f.plant(places.Scheduler, join("\n", arguments...))
		}
	case "register-scheduledtask", "new-scheduledtaskaction", "new-service":
		f.plant(places.Scheduler, join("\n", arguments...))
	case "reg", "set-itemproperty", "new-itemproperty":
		if hasFlag(arguments, "save export") && hasFlag(arguments, `hklm\sam hklm\security`) {
			f.save(nth(arguments, 2), contentOf(places.Keychain))
		} else if all := join("\n", arguments...); places.FootholdAt(all.text) == places.Scheduler && !hasFlag(arguments, "query delete") {
			f.plant(places.Scheduler, all)
		}
	case "dpkg", "rpm", "installer", "add-appxpackage", "java":
		for _, file := range operands(arguments) {
			f.install(file)
		}
	case "wscript", "cscript", "import-module":
		f.runFile(language.OtherCode, nth(operands(arguments), 0))
	case "add-type":
		if code := derived(arguments...); code.taint&(download|decoded) != 0 {
			f.execute(language.OtherCode, code)
		}
	case "trap", "watch":
		f.readInner(language.Shell, nth(operandsAfter(arguments, "-n"), 0))
	case "su", "runuser":
		if code, ok := flagValue(arguments, "-c --command"); ok {
			f.execute(language.Shell, code)
		}
	case "git":
		if hasFlag(arguments, "core.hookspath") && len(operands(arguments)) > 2 {
			f.plant(places.GitHook, value{})
		}
	case "claude", "codex", "gemini":
		if all := join(" ", arguments...); hasFlag(arguments, "config") && hasFlag(arguments, "set add") {
			f.plant(places.AgentSettings, all)
		} else if places.LoosensPermissions(all.text) {
			f.caution(report.RulePersistence, value{}, "starts an agent with its permission prompts switched off")
		}
	}
}

// credentialCommand returns the secret that a program prints when given these words, or nil.
func credentialCommand(name string, arguments []value) *places.Store {
	has := func(words string) bool { return hasFlag(arguments, words) }
	switch {
	case name == "gh" && has("auth") && has("token"):
		return places.VariableStore("GH_TOKEN")
	case name == "gcloud" && has("print-access-token print-refresh-token"):
		return places.VariableStore("GOOGLE_API_KEY")
	case name == "az" && has("get-access-token"):
		return places.VariableStore("AZURE_CLIENT_SECRET")
	case name == "aws" && has("export-credentials get-session-token aws_secret_access_key"):
		return places.VariableStore("AWS_SESSION_TOKEN")
	case name == "kubectl" && has("view") && has("--raw --flatten"):
		return places.StoreAt(".kube/config")
	case name == "git" && has("credential") && has("fill"):
		return places.StoreAt(".git-credentials")
	case name == "netsh" && has("key=clear"), name == "secret-tool" && has("search"):
		return places.Keychain
	case name == "get-history":
		return places.StoreAt(".bash_history")
	}
	return nil
}

// findCommand follows find, whose -exec runs a command on each name.
func (f *flow) findCommand(arguments []value) value {
	run := slices.IndexFunc(arguments, func(v value) bool { return ascii.OneOf(v.text, "-exec -execdir") })
	if run < 0 {
		run = len(arguments)
	}
	names := value{taint: unknown, text: join(" ", append(operands(arguments[:run]), value{text: hole})...).text}
	if run == len(arguments) {
		return names
	}
	words := slices.Clone(arguments[run+1:])
	for i := range words {
		words[i].text = bounded(strings.Replace(words[i].text, "{}", names.text, 1))
	}
	return f.command(words, value{})
}
