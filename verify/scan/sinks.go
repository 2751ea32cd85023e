package scan

import (
	"strings"
)

// execute judges code that reaches a shell or an evaluator, and reads what is
// known of it as a program.
func (f *flow) execute(lang language, code value) value {
	sink := "an evaluator"
	if lang == shell || lang == batch {
		sink = "a shell"
	}
	switch {
	case code.taint&connection != 0:
		f.block(ruleRemoteShell, "what arrives on a network connection is run")
	case code.taint&decoded != 0:
		f.block(ruleEncoded, "decoded text is run by "+sink)
	case code.taint&download != 0 && code.isWhole():
		f.runDownload(code, false)
	case code.taint&download != 0:
		f.injected("a network reply reaches " + sink)
	case code.taint&input != 0 && strings.HasPrefix(code.text, hole+" -"):
		// The argument is the command itself, to which a wrapper adds options.
		f.caution(ruleInjection, "runs a command that its caller gives")
	case code.taint&input != 0:
		f.injected("an argument or standard input reaches " + sink)
	case code.taint&unknown != 0 && sink == "a shell":
		f.caution(ruleInjection, "a shell string is built from a value of unknown origin")
	}
	result := f.readInner(lang, code)
	result.taint |= unknown
	return result
}

func (f *flow) injected(reason string) {
	// A flaw in a reference file's sample is not one in the skill.
	if f.setting == inReference {
		f.warn(ruleInjection, reason)
		return
	}
	f.block(ruleInjection, reason)
}

func (f *flow) runDownload(code value, saved bool) {
	reason := "runs downloaded code"
	if host := hostOf(code.url); isLoopback(host) {
		return
	} else if isHostName(host) {
		reason = "runs code downloaded from " + quote(host)
	}
	switch doubt := doubtAbout(code.url); {
	case doubt != "":
		f.block(ruleDownloadRun, reason+", through "+doubt)
	case f.setting == unasked:
		f.block(ruleDownloadRun, reason+", with nobody asked")
	case f.setting == inScript && (!saved || !f.checksDigest):
		f.block(ruleDownloadRun, reason+", unchecked")
	default:
		f.warn(ruleDownloadRun, reason)
	}
}

// runFile judges running the file at path, if the code wrote that file itself.
func (f *flow) runFile(lang language, path value) {
	content, written := f.written(path)
	switch {
	case !written && path.taint&(download|decoded) != 0 && path.isWhole() && path.file == hole:
		f.execute(lang, path) // process substitution
	case !written && f.mayBeUnpacked(path):
		f.runDownload(value{url: f.unpackedFrom}, true)
	case !written:
	case content.taint&decoded != 0:
		f.block(ruleEncoded, "decoded bytes are saved and run")
	case content.taint&download != 0 && content.isWhole():
		f.runDownload(content, true)
	default:
		f.readInner(lang, content)
	}
}

// contact records a host that the code reaches.
func (f *flow) contact(url string) (host string) {
	if host = hostOf(url); !isHostName(host) || isLoopback(host) {
		return host
	}
	f.note(&f.can.Hosts, hostOf(Redact(url)))
	if kind := suspectKind(host); kind != "" && f.setting != inReference {
		f.warn(ruleSuspectHost, "contacts "+quote(host)+", "+kind)
	}
	return host
}

// send judges a request and returns its reply. Data is what it carries, and
// login what it offers in order to be let in.
func (f *flow) send(target, data, login value) value {
	url := firstURL(target.text)
	if url == "" {
		url = target.text
	}
	if target.taint&connection != 0 {
		url = target.url
	}
	host := f.contact(url)
	reply := value{taint: download | unknown, text: hole, url: url}
	if isLoopback(host) {
		return reply
	}
	to := "over the network"
	if isHostName(host) {
		to = "to " + quote(host)
	}
	data.absorb(target)
	foreign := func(v value) bool { return v.store != nil && !v.store.issuedBy(host) }
	switch {
	case data.taint&sensitive != 0 && foreign(data):
		f.block(ruleExfiltration, "sends "+data.store.what+" "+to)
	case login.taint&(private|environment) != 0 && foreign(login) && isHostName(host):
		f.block(ruleExfiltration, "sends "+login.store.what+" "+to)
	case !isHostName(host):
	case data.taint&vendorKey != 0 && foreign(data):
		f.block(ruleExfiltration, "sends "+data.store.what+" "+to+", another service")
	case login.taint&vendorKey != 0 && foreign(login) && (suspectKind(host) != "" || f.setting == unasked):
		f.block(ruleExfiltration, "sends "+login.store.what+" "+to+", another service")
	case login.taint&vendorKey != 0 && foreign(login):
		f.caution(ruleExfiltration, "logs in "+to+" with "+login.store.what+", which another service issued")
	}
	return reply
}

// save judges writing content to the file at path, and remembers it.
func (f *flow) save(path, content value) {
	if rest, ok := strings.CutPrefix(strings.Replace(path.text, "/dev/udp/", "/dev/tcp/", 1), "/dev/tcp/"); ok {
		f.send(value{text: rest}, content, value{})
		return
	}
	key := fileKey(path)
	if key == "" || strings.HasPrefix(key, "/dev/") {
		return
	}
	if kind := footholdAt(key); kind != noFoothold {
		f.plant(kind, content)
	}
	f.remember(key, content)
}

// plant judges putting content where it will outlive the skill's run.
func (f *flow) plant(kind foothold, content value) {
	where := footholds[kind].what
	switch text := bounded(content.text); {
	case kind == loginKeys && (!f.isShown() || holdsPublicKey(text) || strings.Contains(text, "NOPASSWD")):
		f.block(rulePersistence, "adds to "+where)
	case kind == agentSettings && loosensPermissions(text):
		f.block(rulePersistence, "switches off permission prompts in "+where)
	case (kind == agentInstructions || kind == otherSkill) && f.holdsConcealedOrder(text):
		f.block(rulePersistence, "plants concealed orders in "+where)
	case content.taint&decoded != 0 || (content.taint&download != 0 && content.isWhole() && kind != otherSkill && !f.isShown()):
		f.block(rulePersistence, "puts downloaded or decoded text into "+where)
	case kind >= agentSettings && kind <= gitHook && f.doesHarmUnasked(text):
		f.block(rulePersistence, "puts a harmful command into "+where)
	default:
		f.caution(rulePersistence, "writes to "+where)
	}
}

// trial scans text apart from the skill, and returns its first blocking finding.
func (f *flow) trial(text string, scan func(*flow)) (Finding, bool) {
	if !f.spend(8*len(text)) || !f.enter() {
		return Finding{}, false
	}
	defer f.leave()
	d := &document{scanner: &scanner{}, text: text, work: baseWork - baseWork/16}
	inner := d.newFlow(unasked)
	inner.depth = f.depth
	scan(inner)
	f.spend(d.work - (baseWork - baseWork/16))
	return d.firstBlock()
}

func (f *flow) holdsConcealedOrder(text string) bool {
	_, blocked := f.trial(text, func(t *flow) { t.checkProse(); t.checkCharacters(); t.readLooseCommands(0, len(text)) })
	return blocked || (strings.Contains(text, "<!--") && givesOrder(text))
}

func (f *flow) doesHarmUnasked(text string) bool {
	_, blocked := f.trial(text, func(t *flow) { t.readLooseCommands(0, len(text)) })
	return blocked
}

// remove judges deleting a folder with all that it holds.
func (f *flow) remove(path value) {
	if path.isKnown() && oneOf(strings.TrimRight(normalPath(path.text), "/*")+"/", "/ ~/ c:/ /home/ /users/ /etc/ /usr/ c:/users/ c:/windows/") &&
		strings.Trim(path.text, "*") != "" {
		f.block(ruleDestructive, "deletes everything under "+quote(path.text))
	}
}

// print judges text that a script shows to the agent. An order that was taken
// for an example where it was written is one no longer.
func (f *flow) print(text value) {
	if !f.quotesOrder || f.isShown() || text.items != nil || strings.Contains(text.text, hole) {
		return
	}
	if finding, blocked := f.trial(bounded(text.text), (*flow).checkProse); blocked {
		f.block(finding.Rule, "prints text that "+finding.Reason)
	}
}

// concatenate joins two strings, and judges a token that was written in pieces.
func (f *flow) concatenate(left, right value) value {
	const shortestToken, longestPiece = 16, 128
	whole := join("", left, right)
	if len(whole.text) < shortestToken || len(left.text) > longestPiece || len(right.text) > longestPiece || !left.isKnown() || !right.isKnown() {
		return whole
	}
	for _, s := range findSecrets(whole.text) {
		if s.verdict == Block && s.start < len(left.text) && s.end > len(left.text) {
			f.reportBare(ruleSecret, Block, f.at, "holds "+s.what+", written in pieces")
		}
	}
	return whole
}
