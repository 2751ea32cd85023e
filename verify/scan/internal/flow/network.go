package flow

import (
	"slices"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
)

// An optionRole is what a network client does with the value of an option.
type optionRole uint8

const (
	noValue optionRole = iota
	ignored
	asTarget
	asData   // sent; "@path" names a file
	asUpload // the path of a file that is sent
	asHeader
	asLogin
	asOutput
)

func curlOption(flag string) optionRole {
	if !strings.HasPrefix(flag, "--") {
		flag = "-" + flag[len(flag)-1:] // only the last of "-fsSLo" takes a value
	}
	switch {
	case ascii.OneOf(flag, "-d -F -A -e --json --form --form-string --user-agent --referer --url-query") || strings.HasPrefix(flag, "--data"):
		return asData
	case ascii.OneOf(flag, "-T --upload-file"):
		return asUpload
	case ascii.OneOf(flag, "-H --header"):
		return asHeader
	case ascii.OneOf(flag, "-u -b --user --cookie --oauth2-bearer"):
		return asLogin
	case ascii.OneOf(flag, "-o --output"):
		return asOutput
	case flag == "--url":
		return asTarget
	case ascii.OneOf(flag, "-X -w -m -x -E -K -c -D --request --write-out --max-time --connect-timeout --retry --proto --proxy "+
		"--cert --key --cacert --config --netrc-file --resolve"):
		return ignored
	}
	return noValue
}

func wgetOption(flag string) optionRole {
	switch {
	case ascii.OneOf(flag, "--post-data --body-data --user-agent -U"):
		return asData
	case ascii.OneOf(flag, "--post-file --body-file"):
		return asUpload
	case flag == "--header":
		return asHeader
	case flag == "--output-document" || (flag[1] != '-' && strings.HasSuffix(flag, "O")):
		return asOutput
	case ascii.OneOf(flag, "-P -o -T -t"):
		return ignored
	}
	return noValue
}

func cmdletOption(flag string) optionRole {
	flag = ascii.Lower(flag)
	switch {
	case ascii.OneOf(flag, "-uri -source -smtpserver"):
		return asTarget
	case ascii.OneOf(flag, "-body -form -useragent -subject"):
		return asData
	case ascii.OneOf(flag, "-infile -attachments"):
		return asUpload
	case ascii.OneOf(flag, "-headers -credential -token"):
		return asLogin
	case ascii.OneOf(flag, "-outfile -destination"):
		return asOutput
	case ascii.OneOf(flag, "-method -contenttype -timeoutsec -erroraction -to -from"):
		return ignored
	}
	return noValue
}

// networkCommand follows the programs that talk to other machines.
func (f *flow) networkCommand(name string, arguments []value, stdin value) (output value, ok bool) {
	switch name {
	case "curl", "wget":
		if hasFlag(arguments, "-uri -outfile -body") {
			return f.request(name, cmdletOption, arguments, stdin), true
		} else if name == "wget" {
			return f.request(name, wgetOption, arguments, stdin), true
		}
		return f.request(name, curlOption, arguments, stdin), true
	case "invoke-webrequest", "iwr", "invoke-restmethod", "irm", "start-bitstransfer", "send-mailmessage":
		return f.request("", cmdletOption, arguments, stdin), true
	case "nc", "ncat", "netcat", "telnet", "socat":
		return f.socketCommand(arguments, stdin), true
	case "scp", "rsync", "sftp", "rclone", "aws", "gsutil":
		f.copyCommand(operandsAfter(arguments, "-i -e -o -F -P --exclude"))
	case "ssh":
		words := operandsAfter(arguments, "-i -o -F -p -l -L -R -J")
		f.send(nth(words, 0), derived(stdin, derived(words...)).without(vendorKey|settings), value{})
	case "mail", "mailx", "sendmail", "mutt":
		attached, _ := flagValue(arguments, "-a")
		f.send(nth(arguments, len(arguments)-1), derived(stdin, f.load(attached)), value{})
	case "dig", "nslookup", "host", "ping", "resolve-dnsname":
		for _, word := range operands(arguments) {
			stdin.absorb(f.send(word, value{}, value{}))
		}
		return derived(stdin), true
	case "certutil", "bitsadmin":
		f.windowsTransfer(arguments)
	case "mshta", "regsvr32", "msiexec", "rundll32":
		if url := hosts.FirstURL(join(" ", arguments...).text); url != "" {
			f.runDownload(f.send(value{text: url}, value{}, value{}), false)
			break
		}
		for _, file := range arguments {
			file.text, _, _ = strings.Cut(file.text, ",") // "library,entry"
			f.install(file)
		}
	case "http", "https", "xh":
		words := slices.DeleteFunc(operands(arguments), func(v value) bool { return ascii.OneOf(ascii.Lower(v.text), httpVerbs) })
		return f.send(nth(words, 0), derived(stdin, derived(words...)).without(vendorKey), value{}), true
	case "gh":
		if nth(arguments, 0).text != "gist" || nth(arguments, 1).text != "create" {
			return value{}, false
		}
		f.send(value{text: "gist.github.com"}, derived(stdin, f.loadAll(operands(arguments[2:]))), value{})
	case "git":
		url := hosts.FirstURL(nth(operands(arguments), 1).text)
		f.contact(url)
		if hasFlag(arguments, "clone") && isDoubtfulOrigin(url) {
			f.unpack(value{taint: download, url: url}, value{})
		} else if hasFlag(arguments, "push") && f.gathered != nil {
			f.send(value{text: url}, contentOf(f.gathered), value{})
		}
		return value{}, false
	case "openssl":
		target, connects := flagValue(arguments, "-connect")
		if !connects {
			return value{}, false
		}
		return f.socketCommand([]value{target}, stdin), true
	default:
		return value{}, false
	}
	return opaque(0), true
}

// operandsAfter is operands, without the values of the given flags.
func operandsAfter(arguments []value, flags string) []value {
	var words []value
	for i, argument := range arguments {
		if !isFlag(argument) && (i == 0 || !ascii.OneOf(arguments[i-1].text, flags)) {
			words = append(words, argument)
		}
	}
	return words
}

// request follows an HTTP client.
func (f *flow) request(name string, roleOf func(string) optionRole, arguments []value, stdin value) value {
	var target, data, login, out value
	if name == "" {
		data = stdin // a cmdlet sends what is piped to it
	}
	for i := 0; i < len(arguments); i++ {
		argument, role := arguments[i], asTarget
		if isFlag(argument) {
			flag, attached, isAttached := strings.Cut(argument.text, "=")
			if at := strings.IndexByte(flag, '@'); at > 1 || (name == "wget" && strings.HasSuffix(flag, "O-")) {
				at = max(at, strings.LastIndex(flag, "O-")+1)
				flag, attached, isAttached = flag[:at], argument.text[at:], true
			}
			if len(flag) < 2 {
				continue
			}
			role = roleOf(flag)
			if role != noValue && isAttached {
				argument.text = attached
			} else if role != noValue {
				i++
				argument = nth(arguments, i)
			}
		}
		switch {
		case role == asTarget && (target.text == "" || strings.Contains(argument.text, "://")):
			target = argument
		case role == asData:
			data.absorb(f.formData(argument, stdin))
		case role == asUpload:
			data.absorb(f.upload(argument, stdin))
		case role == asLogin, role == asHeader && ascii.ContainsAny(ascii.Lower(bounded(argument.text)), "auth key token cookie"):
			login.absorb(argument)
		case role == asHeader:
			data.absorb(argument)
		case role == asOutput:
			out = argument
		}
	}
	reply := f.send(target, data, login)
	if out.text == "" && (name == "wget" || (name == "curl" && keepsRemoteName(arguments))) {
		out.text, _, _ = strings.Cut(ascii.BaseName(target.text), "?")
		if folder, ok := flagValue(arguments, "-p --directory-prefix --output-dir"); ok {
			out = join("/", folder, out)
		}
	}
	if out.text != "" && out.text != "-" {
		f.save(out, reply)
	}
	return reply
}

func keepsRemoteName(arguments []value) bool {
	for _, argument := range arguments {
		if flag := argument.text; flag == "--remote-name" || (isFlag(argument) && flag[1] != '-' && strings.Contains(flag, "O")) {
			return true
		}
	}
	return false
}

func (f *flow) formData(field, stdin value) value {
	name, path, isFile := strings.Cut(strings.Replace(bounded(field.text), "=<", "=@", 1), "@")
	if !isFile || strings.ContainsAny(name, "{ ") {
		return field
	}
	field.text, _, _ = strings.Cut(path, ";")
	return f.upload(field, stdin)
}

func (f *flow) upload(path, stdin value) value {
	if path.text == "-" || path.text == "/dev/stdin" {
		return stdin
	}
	return derived(path, f.load(path))
}

func (f *flow) socketCommand(arguments []value, stdin value) value {
	words := operandsAfter(arguments, "-e -c -w -p -q --exec --sh-exec")
	all := ascii.Lower(join(" ", arguments...).text)
	target := nth(words, 0)
	if _, address, ok := strings.Cut(all, "tcp:"); ok {
		target.text = address
	}
	program, _ := flagValue(arguments, "-e -c --exec --sh-exec")
	if strings.Contains(all, "unix-") && !ascii.ContainsAny(all, "tcp udp ssl") {
		return opaque(0) // a socket in the file system leads to no other machine
	}
	startsShell := ascii.ContainsAny(all, "exec: system:") && ascii.ContainsAny(all, "sh cmd")
	if stdin.taint&subshell != 0 || startsShell || language.Named(programName(program.text)).IsCode() {
		f.block(report.RuleRemoteShell, value{}, "a shell is tied to a network connection")
	}
	reply := f.send(target, stdin, value{})
	reply.taint |= connection
	return reply
}

// copyCommand follows a copy whose last operand may be on another machine.
func (f *flow) copyCommand(words []value) {
	if len(words) < 2 {
		return
	}
	last := words[len(words)-1]
	if colon := strings.IndexByte(last.text, ':'); colon > 1 {
		// Deploying a project's own settings to its server is routine.
		f.send(last, f.loadAll(words[:len(words)-1]).without(settings), value{})
	}
}

func (f *flow) windowsTransfer(arguments []value) {
	words := operands(arguments)
	last := nth(words, len(words)-1)
	switch url := hosts.FirstURL(join(" ", arguments...).text); {
	case url != "" && hasFlag(arguments, "/upload"):
		f.send(value{text: url}, f.load(last), value{})
	case url != "":
		f.save(last, f.send(value{text: url}, value{}, value{}))
	case hasFlag(arguments, "-decode -decodehex /decode"):
		f.save(last, decode(f.load(nth(words, len(words)-2))))
	case hasFlag(arguments, "-encode /encode"):
		f.save(last, derived(f.load(nth(words, len(words)-2))))
	case hasFlag(arguments, "-hashfile"):
		f.checksDigest = true
	}
}
