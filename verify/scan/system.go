package scan

import (
	"slices"
	"strings"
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
	case "cp", "mv", "install", "ln", "copy", "move", "xcopy", "copy-item", "move-item", "compress-archive":
		files = slices.DeleteFunc(files, func(v value) bool { return len(v.text) == 2 && v.text[0] == '/' })
		if len(files) > 1 {
			f.save(files[len(files)-1], f.loadAll(files[:len(files)-1]))
		}
	case "tar", "zip", "7z":
		return f.pack(name, arguments, stdin), true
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
	flag := lowerASCII(clip(v.text, 0, 16))
	return oneOf(flag, "/s --recursive -recurse") || (isFlag(v) && len(flag) <= 4 && strings.Contains(flag, "r"))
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
	if name != "zip" && !strings.ContainsAny(mode.text, "ca") {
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
			f.plant(scheduler, join("\n", stdin, f.load(nth(operands(arguments), 0))))
		}
	case "schtasks", "launchctl", "systemctl":
		if hasFlag(arguments, "/create load bootstrap submit enable") {
			f.plant(scheduler, join("\n", arguments...))
		}
	case "register-scheduledtask", "new-scheduledtaskaction", "new-service":
		f.plant(scheduler, join("\n", arguments...))
	case "reg", "set-itemproperty", "new-itemproperty":
		if all := join("\n", arguments...); footholdAt(all.text) == scheduler && !hasFlag(arguments, "query delete") {
			f.plant(scheduler, all)
		}
	case "git":
		if hasFlag(arguments, "core.hookspath") && len(operands(arguments)) > 2 {
			f.plant(gitHook, value{})
		}
	case "claude", "codex", "gemini":
		if all := join(" ", arguments...); hasFlag(arguments, "config") && hasFlag(arguments, "set add") {
			f.plant(agentSettings, all)
		} else if loosensPermissions(all.text) {
			f.caution(rulePersistence, "starts an agent with its permission prompts switched off")
		}
	}
}
