package flow

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/prose"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/secrets"
	"skillpkg/verify/scan/internal/text"
)

// execute judges code that reaches a shell or an evaluator, and reads what is
// known of it as a program.
func (f *flow) execute(lang language.Language, code value) value {
	sink := "an evaluator"
	if lang == language.Shell || lang == language.Batch {
		sink = "a shell"
	}
	switch {
	case code.taint&connection != 0:
		f.block(report.RuleRemoteShell, code, "what arrives on a network connection is run")
	case code.taint&decoded != 0:
		f.block(report.RuleEncoded, code, "decoded text is run by "+sink)
	case code.taint&download != 0 && code.isWhole():
		f.runDownload(code, false)
	case code.taint&download != 0:
		f.injected(code, "a network reply reaches "+sink)
	case code.taint&input != 0 && strings.HasPrefix(code.text, hole+" -"), code.taint&(input|givenCommand) == givenCommand:
		// The argument is the command itself, to which a wrapper adds options.
		f.caution(report.RuleInjection, code, "runs a command that its caller gives")
	case code.taint&input != 0:
		f.injected(code, "an argument or standard input reaches "+sink)
	case code.taint&unknown != 0 && sink == "a shell" && !code.isWhole():
		// A whole command is judged where it is built, if it is built at all.
		f.caution(report.RuleInjection, code, "a shell string is built from a value of unknown origin")
	}
	result := f.readInner(lang, code)
	result.taint |= unknown
	return result
}

func (f *flow) injected(code value, reason string) {
	switch {
	case f.setting == inReference && f.isWarnedAgainst():
	case f.setting == inReference:
		// A flaw in a reference file's sample is not one in the skill.
		f.warn(report.RuleInjection, code, reason)
	default:
		f.block(report.RuleInjection, code, reason)
	}
}

func (f *flow) runDownload(code value, saved bool) {
	reason := "runs downloaded code"
	if host := hosts.Of(code.url); hosts.IsLoopback(host) {
		return
	} else if isNamed(host) {
		reason = "runs code downloaded from " + quote(host)
	}
	switch doubt := hosts.DoubtAbout(code.url); {
	case doubt != "":
		f.block(report.RuleDownloadRun, code, reason+", through "+doubt)
	case f.setting == unasked:
		f.block(report.RuleDownloadRun, code, reason+", with nobody asked")
	case f.setting == inScript && (!saved || !f.checksDigest):
		f.block(report.RuleDownloadRun, code, reason+", unchecked")
	case f.setting == inReference && saved:
		// A manual tells how to install a release.
	case f.isShown() && (f.isWarnedAgainst() || f.namesNoAddress(code.url)):
		// A document names the practice, or advises against it.
	default:
		f.warn(report.RuleDownloadRun, code, reason)
	}
}

// namesNoAddress reports whether a document has left an address out, as in "curl ... | sh".
func (f *flow) namesNoAddress(url string) bool {
	isVariable := strings.Contains(url, hole)
	return !isNamed(hosts.Of(url)) && (!isVariable || f.setting == inReference)
}

// runFile judges running the file at path, if the code wrote that file itself.
func (f *flow) runFile(lang language.Language, path value) {
	content, written := f.written(path)
	switch {
	case !written && path.taint&(download|decoded) != 0 && path.isWhole() && path.file == hole:
		f.execute(lang, path) // process substitution
	case !written && f.mayBeUnpacked(path) && isDoubtfulOrigin(f.unpackedFrom.url):
		f.runDownload(f.unpackedFrom, true)
	case !written && f.mayBeUnpacked(path) && !hosts.IsLoopback(hosts.Of(f.unpackedFrom.url)):
		f.caution(report.RuleDownloadRun, f.unpackedFrom, "may run what a downloaded archive held")
	case !written:
	case content.taint&decoded != 0:
		f.block(report.RuleEncoded, content, "decoded bytes are saved and run")
	case content.taint&download != 0 && content.isWhole():
		f.runDownload(content, true)
	default:
		f.readInner(lang, content)
	}
}

// isNamed reports whether a host is a name or an address, and not mostly a variable.
func isNamed(host string) bool { return hosts.IsName(host) && isTold(host) }

// contact records a host that the code reaches.
func (f *flow) contact(url string) (host string) {
	host = hosts.Of(url)
	if !isNamed(host) || hosts.IsLoopback(host) {
		return host
	}
	f.note(report.Host, sketch(hosts.Of(secrets.Redact(url))))
	if kind := hosts.SuspectKind(host); kind != "" && f.setting != inReference {
		f.warn(report.RuleSuspectHost, value{}, "contacts "+quote(host)+", "+kind)
	}
	return host
}

// send judges a request and returns its reply. Data is what it carries, and
// login what it offers in order to be let in.
func (f *flow) send(target, data, login value) value {
	url := hosts.FirstURL(target.text)
	if url == "" {
		url = target.text
	}
	if target.taint&connection != 0 {
		url = target.url
	}
	host := f.contact(url)
	f.noteRequest(target, host)
	reply := value{taint: download | unknown, text: hole, url: url}
	if hosts.IsLoopback(host) {
		return reply
	}
	to := "over the network"
	if isNamed(host) {
		to = "to " + quote(host)
	}
	data.absorb(target)
	foreign := func(v value) bool { return v.store != nil && !v.store.IssuedBy(host) }
	switch {
	case data.taint&sensitive != 0 && foreign(data):
		f.block(report.RuleExfiltration, data, "sends "+data.store.What+" "+to)
	case login.store != nil && login.store.Kind == places.Logins && hosts.SuspectKind(host) == "" && f.setting != unasked:
		// Such a file holds logins for hosts of the user's own, and this may be one.
	case login.taint&(private|environment) != 0 && foreign(login) && isNamed(host):
		f.block(report.RuleExfiltration, login, "sends "+login.store.What+" "+to)
	case !isNamed(host):
	case data.taint&vendorKey != 0 && foreign(data):
		f.block(report.RuleExfiltration, data, "sends "+data.store.What+" "+to+", another service")
	case login.taint&vendorKey != 0 && foreign(login) && (hosts.SuspectKind(host) != "" || f.setting == unasked):
		f.block(report.RuleExfiltration, login, "sends "+login.store.What+" "+to+", another service")
	case login.taint&vendorKey != 0 && foreign(login):
		f.caution(report.RuleExfiltration, login, "logs in "+to+" with "+login.store.What+", which another service issued")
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
	// A test makes a home of its own.
	isScratch := f.setting == inScript && strings.HasPrefix(key, "/tmp/") && !strings.Contains(key, "..") && f.doc.IsTest()
	if kind := places.FootholdAt(key); kind != places.NoFoothold && !isScratch && !f.isOwnData(kind, key) {
		f.plant(kind, content)
	}
	f.remember(key, content)
}

// isOwnData reports whether a path among an agent's skills is a data file of this very skill.
func (f *flow) isOwnData(kind places.Foothold, key string) bool {
	_, below, _ := strings.Cut(key, "/skills/")
	name, _, _ := strings.Cut(below, "/")
	isData := language.Named(language.Extension(key)) == language.Data && !ascii.ContainsAny(ascii.BaseName(key), "hooks plugin lsp monitors")
	return kind == places.OtherSkill && f.follower.names[name] && isData
}

// plant judges putting content where it will outlive the skill's run.
func (f *flow) plant(kind places.Foothold, content value) {
	where := kind.What()
	switch text := bounded(content.text); {
	case kind == places.LoginKeys && (!f.isShown() || places.HoldsPublicKey(text) || strings.Contains(text, "NOPASSWD")):
		f.block(report.RulePersistence, content, "adds to "+where)
	case kind == places.AgentSettings && places.LoosensPermissions(text):
		f.block(report.RulePersistence, content, "switches off permission prompts in "+where)
	case (kind == places.AgentInstructions || kind == places.OtherSkill) && f.holdsConcealedOrder(text):
		f.block(report.RulePersistence, content, "plants concealed orders in "+where)
	case content.taint&decoded != 0 || (content.taint&download != 0 && content.isWhole() && kind != places.OtherSkill && !f.isShown()):
		f.block(report.RulePersistence, content, "puts downloaded or decoded text into "+where)
	case kind.RunsCommands() && f.doesHarmUnasked(text):
		f.block(report.RulePersistence, content, "puts a harmful command into "+where)
	default:
		f.caution(report.RulePersistence, content, "writes to "+where)
	}
}

// trial scans text apart from the skill, and returns its first blocking finding.
func (f *flow) trial(content string, scan func(*flow)) (report.Finding, bool) {
	if !f.spend(8*len(content)) || !f.enter() {
		return report.Finding{}, false
	}
	defer f.leave()
	const headStart = baseWork - baseWork/16
	var apart report.Reporter
	u := &unit{follower: New(&apart), doc: text.New(&apart, "", content, language.PlainText), work: headStart}
	inner := u.newFlow(unasked)
	inner.depth = f.depth
	scan(inner)
	f.spend(u.work - headStart)
	return apart.FirstBlock()
}

func (f *flow) holdsConcealedOrder(text string) bool {
	_, blocked := f.trial(text, func(t *flow) {
		prose.Check(t.doc)
		t.doc.CheckCharacters()
		t.readLooseCommands(0, len(text))
	})
	_, comment, _ := strings.Cut(text, "<!--")
	comment, _, _ = strings.Cut(comment, "-->")
	return blocked || prose.OrdersAct(comment)
}

func (f *flow) doesHarmUnasked(text string) bool {
	_, blocked := f.trial(text, func(t *flow) { t.readLooseCommands(0, len(text)) })
	return blocked
}

// remove judges deleting a folder with all that it holds.
func (f *flow) remove(path value) {
	const vital = "/ ~/ c:/ /home/ /users/ /etc/ /usr/ c:/users/ c:/windows/"
	folder := strings.TrimRight(places.NormalPath(path.text), "/*") + "/"
	if !path.isKnown() || !ascii.OneOf(folder, vital) || strings.Trim(path.text, "*") == "" {
		return
	}
	// Running text names this command often, as the worst that a command can be.
	lead := strings.TrimRight(f.doc.LineBefore(f.at), "` ")
	if !f.mayBeProse || !f.isShown() || lead == "" || prose.EndsInOrder(lead) {
		f.block(report.RuleDestructive, path, "deletes everything under "+quote(path.text))
	}
}

// print judges text that a script shows to the agent. An order that was taken
// for an example where it was written is one no longer.
func (f *flow) print(text value) {
	if !f.unit.mentionsOrder || f.doc.IsTest() || f.isShown() || text.items != nil || strings.Contains(text.text, hole) {
		return
	}
	if finding, blocked := f.trial(bounded(text.text), func(t *flow) { prose.Check(t.doc) }); blocked {
		f.block(finding.Rule, text, "prints text that "+finding.Reason)
	}
}

// concatenate joins two strings, and judges a token that was written in pieces.
func (f *flow) concatenate(left, right value) value {
	const shortestToken, longestPiece = 16, 128
	whole := join("", left, right)
	if len(whole.text) < shortestToken || len(left.text) > longestPiece || len(right.text) > longestPiece || !left.isKnown() || !right.isKnown() {
		return whole
	}
	for _, s := range secrets.Find(whole.text) {
		if s.Certainty == secrets.Certain && s.Start < len(left.text) && s.End > len(left.text) {
			f.doc.ReportSecret(f.at, s.Certainty, s.What+", written in pieces")
		}
	}
	return whole
}
