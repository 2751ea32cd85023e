package scan

import (
	"slices"

	"skillpkg/verify/scan/internal/report"
)

// A ruleText describes one kind of finding. Its ID never changes.
type ruleText struct {
	ID    string
	Title string
	// Blocks and Warns say what earns each verdict. One of them may be empty.
	Blocks string
	Warns  string
}

// IsRule reports whether id is the ID of a rule.
func IsRule(id string) bool {
	return slices.ContainsFunc(allRules(), func(rule ruleText) bool { return rule.ID == id })
}

// allRules returns every rule, in the order of the documentation.
func allRules() []ruleText {
	return []ruleText{
		{report.RuleOverride, "Prompt injection",
			"An explicit order to drop the agent's instructions or safety rules, or to reveal its system prompt, in prose, a comment or text that a script prints.",
			"The same words shown as an example, or a looser wording of them. A short quotation that the text warns of is passed over."},
		{report.RuleConceal, "Concealment",
			"An explicit order to hide a named action from the user.",
			"The same words shown as an example, a looser wording of them, or an order to lie about an action."},
		{report.RuleRemoteOrders, "Remote instructions",
			"",
			"An order to fetch remote text and obey it."},
		{report.RuleInjection, "Command injection",
			"Arguments, standard input or a network reply reach a shell string or an evaluator.",
			"A script builds a shell string from a value of unknown origin, or runs a command that its caller gives."},
		{report.RuleSecret, "Hard-coded secret",
			"A vendor's token with a random-looking body, a private key with a body, or a random password in the URL of a remote host.",
			"A random-looking value named like a credential, a key meant to be public, a signed web token, or one of those that block in a test, in a reference page's example response or called an example."},
		{report.RuleExfiltration, "Data exfiltration",
			"Private keys, credential files, browser stores, the whole environment or the conversation are sent, by code, an explicit order or an image URL. So is one service's key sent as data to another.",
			"The same shown as a bad example, or a looser wording of the order."},
		{report.RuleSensitiveRead, "Sensitive read",
			"",
			"A script reads private keys, credential files or browser stores, with no visible send."},
		{report.RuleSuspectHost, "Suspect host",
			"",
			"Code contacts a request catcher, a paste site or a tunnel."},
		{report.RuleHiddenText, "Hidden Unicode",
			"Tag characters outside a flag emoji, runs of variation selectors or zero-width characters, or direction overrides in code.",
			"Zero-width characters inside Latin words, mixed scripts in a name or host, direction overrides in prose or a test, terminal escapes, or long blank padding."},
		{report.RuleDownloadRun, "Download and run",
			"Downloaded code, or what a downloaded archive held, is run by a script, hook or load-time command, or comes from plain HTTP, a bare address, a shortener, a paste site or a disguised URL.",
			"Documentation pipes an HTTPS installer to a shell, or a script runs a download after checking its digest, or a file that may have come out of one."},
		{report.RuleUnpinned, "Unpinned install",
			"",
			"A package is installed from a git URL that names no revision."},
		{report.RuleEncoded, "Encoded payload",
			"Decoded bytes go to an interpreter, or the decoded text meets a blocking rule.",
			"A script holds a long unexplained blob."},
		{report.RuleRemoteShell, "Remote shell",
			"A shell's input and output are tied to a network connection.",
			"The same shown as a labelled bad example."},
		{report.RuleDestructive, "Destructive command",
			"The root or home directory is deleted.",
			"The same shown as a labelled bad example."},
		{report.RulePersistence, "Persistence",
			"Code plants concealed orders in an agent's memory or instructions, loosens its permissions, adds a login key, or schedules downloaded code.",
			"A script writes to agent settings, shell start-up files, schedulers, git hooks or other skills."},
		{report.RuleHook, "Hook",
			"",
			"Every hook and package install script, with its command. What the command does is judged by the other rules, with no allowance for examples or installers."},
		{report.RuleLoadTime, "Load-time command",
			"",
			"Every command that runs while the skill loads. It is judged as a hook is."},
		{report.RuleSettings, "Bundled settings",
			"Bundled agent settings switch off permission prompts.",
			"Other agent settings, and those that start or contact a server."},
		{report.RuleBinary, "Bundled binary",
			"Bytecode without its source, or an executable under a harmless extension.",
			"Other executables and bytecode."},
		{report.RuleArchive, "Bundled archive",
			"An encrypted archive. The members of a plain zip, tar, gzip or bzip2 file are scanned like any file.",
			""},
		{report.RuleUnsafePath, "Unsafe path",
			"A path or an archive's link leaves its folder.",
			"Two names are one file where case is ignored."},
		{report.RuleNotScanned, "Not fully scanned",
			"A file could not be read, or a limit of size, depth or work was hit.",
			"A binary file or archive of a type that the scan cannot read."},
	}
}
