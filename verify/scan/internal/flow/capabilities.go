package flow

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
)

const (
	// builtins are part of a shell, and no programs.
	builtins = ": . [ [[ alias bg break builtin call case cd cls command compgen complete continue declare disown do done echo elif else " +
		"endlocal esac eval exec exit export false fg fi for function gc gci getopts goto hash iex if in irm iwr jobs kill let local mapfile pause popd " +
		"printf pushd pwd read readarray readonly rem return set setlocal setopt shift shopt source test then trap true type typeset ulimit " +
		"umask unalias unset until wait while"
	// everydayPrograms come with every system and work on local text and files.
	// That a skill uses one tells a reader nothing.
	everydayPrograms = "awk base64 basename bash bc cat chmod clear cmp column comm copy cp cut date del df diff dir dirname du egrep env expr fgrep " +
		"file find findstr fmt fold free getconf grep gunzip gzip head hostname id less ln ls md5sum mkdir mktemp more move mv nice nl nohup " +
		"nproc od paste pgrep ps readlink realpath rev rm rmdir sed seq sh sha256sum shasum sleep sort split stat sync tac tail tar tee time " +
		"timeout touch tput tr tree uname uniq unzip uuidgen wc where which whoami xargs yes zcat zip zsh"
)

// note records a capability. The examples of reference files would drown the real ones.
func (f *flow) note(kind report.Capability, item string) {
	const longest = 256
	isGuess := f.mayBeProse && (kind == report.Program || kind == report.Variable)
	isSketch := strings.Contains(item, hole) || strings.Contains(item, blank)
	if f.setting != inReference && item != "" && len(item) <= longest && !isGuess && !isSketch {
		f.follower.report.Note(kind, item)
	}
}

// noteProgram records the first word of a command, whose name is given, if that is a program.
func (f *flow) noteProgram(word, name string) {
	if name == "" || !ascii.IsLetter(name[0]) || f.setting == inReference || f.mayBeProse {
		return
	}
	isName := ascii.All(name, func(c byte) bool { return ascii.IsWord(c) || c == '-' || c == '+' || c == '.' }) && !strings.Contains(name, blank)
	isCmdlet := strings.Contains(name, "-") && (ascii.IsUpper(word[0]) || ascii.StartsWithAny(name, "invoke- get- set- new- write- out-"))
	isProse := f.isShown() && !ascii.IsLower(word[0])
	isNothing := value{text: word}.isNothing()
	isPath := strings.ContainsAny(word, `/\`) && !strings.Contains(word, "/bin/")
	isScript := language.Named(language.Extension(name)) != language.PlainText
	if isName && !isCmdlet && !isProse && !isNothing && !isPath && !isScript && !f.follower.programs[name] &&
		!ascii.OneOf(name, builtins) && !ascii.OneOf(name, everydayPrograms) {
		f.follower.programs[name] = true
	}
}

// noteFunctions finds the functions of shell code that the parser could not read.
func (f *flow) noteFunctions(code string) {
	for line := range strings.Lines(code) {
		rest, hasKeyword := strings.CutPrefix(strings.TrimSpace(line), "function ")
		end := ascii.Skip(rest, 0, func(c byte) bool { return ascii.IsWord(c) || c == '-' })
		if hasKeyword || strings.HasPrefix(strings.TrimSpace(rest[end:]), "()") {
			f.follower.functions[ascii.Lower(rest[:end])] = true
		}
	}
}

// A request is one place in a script that uses the network. It is read once for
// each call of the function around it, and once with no arguments at all.
type request struct {
	script string
	// isTold is set once its address was known, and isGiven once it came from outside.
	isTold, isGiven bool
}

// noteRequest records whether the host of a request can be told.
func (f *flow) noteRequest(target value, host string) {
	if f.isShown() || f.doc.IsTest() {
		return
	}
	r := f.follower.requests[f.site()]
	if r == nil {
		r = &request{script: f.doc.Path}
		f.follower.requests[f.site()] = r
		f.unit.hold(f.at, valueSize/4)
	}
	isRelative := strings.HasPrefix(target.text, "/")
	if isRelative || isTold(host) {
		r.isTold = true
	} else if target.taint&(input|download) != 0 {
		r.isGiven = true
	}
}

// isTold reports whether enough of a host is known to say whose it is.
func isTold(host string) bool {
	last := strings.LastIndex(host, hole)
	return host != "" && (last < 0 || strings.Count(host[last:], ".") >= 2)
}

// noteProgramsAndRequests reports what can be told only once every script has been read.
func (fl *Follower) noteProgramsAndRequests() {
	for name := range fl.programs {
		if !fl.functions[name] {
			fl.report.Note(report.Program, name)
		}
	}
	for _, r := range fl.requests {
		if r.isGiven || !r.isTold {
			fl.report.Note(report.UnknownHost, r.script)
		}
	}
}
