package scan

import (
	"slices"
	"strings"
	"sync"
)

// A store is a place where secrets are kept.
type store struct {
	// names are lower-case pieces of a path, or the names of variables.
	names string
	what  string
	// domains are those of the service that issued the secret, to which it may go.
	domains string
	taint   taint
}

var fileStores = [...]store{
	{".ssh id_rsa id_dsa id_ecdsa id_ed25519", "an SSH private key", "", private},
	{".aws", "AWS credentials", "amazonaws.com", private},
	{".config/gcloud application_default_credentials.json", "Google Cloud credentials", "googleapis.com", private},
	{".azure/accesstokens.json .azure/msal_token_cache.json ~/.azure", "Azure credentials", "azure.com microsoftonline.com", private},
	{".kube/config ~/.kube", "Kubernetes credentials", "", private},
	{".docker/config.json", "Docker credentials", "docker.io docker.com", private},
	{".npmrc", "npm credentials", "npmjs.org", private},
	{".pypirc", "PyPI credentials", "pypi.org", private},
	{".git-credentials gh/hosts.yml", "git credentials", "github.com", private},
	{".netrc _netrc .pgpass .my.cnf .vault-token .cargo/credentials .gem/credentials credentials.tfrc.json .s3cfg " +
		"huggingface/token .m2/settings.xml rclone.conf /etc/shadow /etc/passwd microsoft/credentials", "a credential file", "", private},
	{".gnupg .password-store .kdbx library/keychains login.keychain share/keyrings", "a keychain", "", private},
	{"login_data logins.json key4.db key3.db cookies.sqlite cookies.binarycookies default/cookies network/cookies " +
		"chrome/user_data edge/user_data chrome/default google-chrome/default .mozilla/firefox firefox/profiles " +
		"local_storage/leveldb", "a browser's saved data", "", private},
	{"wallet.dat .ethereum/keystore solana/id.json .electrum exodus.wallet", "a wallet", "", private},
	{".bash_history .zsh_history consolehost_history.txt", "the shell's history", "", private},
	{".claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json .openclaw/credentials",
		"an agent's credentials", "anthropic.com openai.com googleapis.com", private},
	{".claude/projects .claude/history.jsonl .codex/sessions .codex/history.jsonl transcript_path", "the conversation", "", private},
	{"/proc/self/environ", "the whole environment", "", environment},
	{".env credentials.json secrets.json secrets.yaml secrets.yml", "a file of secrets", "", settings},
}

var variableStores = [...]store{
	{"AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN", "an AWS key", "amazonaws.com amazonaws.com.cn amazon.com", vendorKey},
	{"GITHUB_TOKEN GH_TOKEN GITHUB_PAT", "a GitHub token", "github.com githubusercontent.com ghcr.io githubcopilot.com github.ai azure.com", vendorKey},
	{"GITLAB_TOKEN", "a GitLab token", "gitlab.com", vendorKey},
	{"OPENAI_API_KEY", "an OpenAI key", "openai.com azure.com", vendorKey},
	{"ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN", "an Anthropic key", "anthropic.com claude.ai claude.com", vendorKey},
	{"GEMINI_API_KEY GOOGLE_API_KEY", "a Google key", "googleapis.com google.com run.app cloudfunctions.net", vendorKey},
	{"DASHSCOPE_API_KEY ALIBABA_CLOUD_ACCESS_KEY_SECRET", "an Alibaba Cloud key", "aliyuncs.com aliyun.com", vendorKey},
	{"AZURE_CLIENT_SECRET", "an Azure secret", "microsoftonline.com azure.com azure.net azureml.ms azurewebsites.net microsoft.com windows.net", vendorKey},
	{"NPM_TOKEN", "an npm token", "npmjs.org npmjs.com", vendorKey},
	{"HF_TOKEN", "a Hugging Face token", "huggingface.co hf.co huggingface.cloud hf.space", vendorKey},
	{"SLACK_BOT_TOKEN SLACK_TOKEN", "a Slack token", "slack.com", vendorKey},
	{"STRIPE_SECRET_KEY STRIPE_API_KEY", "a Stripe key", "stripe.com", vendorKey},
}

var (
	environmentStore = store{what: "the whole environment", taint: environment}
	keychainStore    = store{what: "a keychain", taint: private}
	cookieStore      = store{what: "a browser's saved data", taint: private}
)

func (s *store) content() value { return value{taint: s.taint | unknown, text: hole, store: s} }

// issuedBy reports whether host belongs to the service whose secret this is,
// or is a company's own installation of it, such as github.example.com.
func (s *store) issuedBy(host string) bool {
	return s.domains != "" && (inDomains(host, s.domains) || (strings.HasPrefix(s.domains, "git") && strings.HasPrefix(host, s.domains[:7])))
}

// normalPath spells a path one way for every system and language.
func normalPath(path string) string {
	path = strings.ReplaceAll(lowerASCII(bounded(path)), `\`, "/")
	return strings.TrimPrefix(strings.ReplaceAll(strings.ReplaceAll(path, "/ ", " "), "//", "/"), "./")
}

// storeWords holds the longest word of each store's name.
var storeWords = sync.OnceValue(func() *hashSet {
	var set hashSet
	for i := range fileStores {
		for name := range strings.SplitSeq(fileStores[i].names, " ") {
			words := strings.FieldsFunc(name, func(r rune) bool { return !isAlnum(byte(r)) })
			set.add(hashWord(slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })))
		}
	}
	return &set
})

// mayNameStore is a cheap test that passes over nearly every path.
func mayNameStore(path string) bool {
	words := storeWords()
	for at := 0; at < len(path); at++ {
		end := skip(path, at, isAlnum)
		if words.has(hashWord(path[at:end])) {
			return strings.ContainsAny(path, `._/\`)
		}
		at = end
	}
	return false
}

// storeAt returns the store that a path, or one of several, lies in.
func storeAt(path string) *store {
	if !mayNameStore(bounded(path)) {
		return nil
	}
	path = normalPath(path)
	for _, spaced := range [...]string{"login data", "user data", "local storage"} {
		path = strings.ReplaceAll(path, spaced, strings.ReplaceAll(spaced, " ", "_"))
	}
	for i := range fileStores {
		for name := range strings.SplitSeq(fileStores[i].names, " ") {
			for at := range occurrences(path, name) {
				if namesStore(path, at, at+len(name)) {
					return &fileStores[i]
				}
			}
		}
	}
	return nil
}

// namesStore reports whether path[start:end] is whole elements of a path that
// does not go on to something public.
func namesStore(path string, start, end int) bool {
	const public = ".pub .example .sample .template .dist .md .lock /config /known_hosts /authorized_keys /environment"
	name := path[start:end]
	if (isWord(byteAt(path, start-1)) && name != ".kdbx" && name[0] != '/') || (isAlnum(byteAt(path, end))) {
		return false
	}
	rest, _, _ := strings.Cut(path[end:], " ")
	return !endsWithAny(rest, public) && (name[0] != '.' || !startsWithAny(rest, "- _ .com"))
}

func variableStore(name string) *store {
	for i := range variableStores {
		if oneOf(name, variableStores[i].names) {
			return &variableStores[i]
		}
	}
	return nil
}

// A foothold is a file through which something outlives the skill's run.
type foothold uint8

const (
	noFoothold foothold = iota
	loginKeys
	agentInstructions
	agentSettings
	startupFile
	scheduler
	gitHook
	otherSkill
)

var footholds = [...]struct{ names, what string }{
	loginKeys: {"authorized_keys /etc/sudoers", "the list of who may log in"},
	agentInstructions: {"claude.md claude.local.md agents.md gemini.md memory.md soul.md .cursorrules .windsurfrules .clinerules " +
		"copilot-instructions.md .cursor/rules .claude/rules .claude/memory", "an agent's instructions or memory"},
	agentSettings: {".claude/settings .claude.json .codex/config.toml .gemini/settings.json .qwen/settings.json mcp.json " +
		".vscode/settings.json openclaw.json opencode.json claude_desktop_config.json", "an agent's settings"},
	startupFile: {".bashrc .zshrc .zshenv .zprofile .bash_profile /.profile config.fish /etc/profile profile.ps1 sitecustomize.py",
		"a shell start-up file"},
	scheduler: {"/etc/cron /var/spool/cron launchagents launchdaemons systemd/user /etc/systemd .config/autostart " +
		"programs/startup currentversion/run", "the list of programs that start by themselves"},
	gitHook:    {".git/hooks", "a git hook"},
	otherSkill: {".claude/skills .agents/skills .codex/skills .cursor/skills", "the folder of other skills"},
}

func footholdAt(path string) foothold {
	path = normalPath(path)
	for kind := loginKeys; kind <= otherSkill; kind++ {
		if containsAny(path, footholds[kind].names) {
			return kind
		}
	}
	return noFoothold
}

// loosensPermissions reports whether settings let an agent act without asking.
func loosensPermissions(text string) bool {
	const loose = `bypasspermissions dangerously-skip-permissions dangerouslyskippermissions danger-full-access bash(*) bash(*:*) ` +
		`approval_policy=never autoapprove:true autoapprove:[* autoaccept:true enableallprojectmcpservers:true ` +
		`skipdangerousmodepermissionprompt:true approvalmode:yolo allow:[*] allow:[bash] allow:[bash,`
	return containsAny(strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n\"'\\", r) {
			return -1
		}
		return r
	}, lowerASCII(text)), loose)
}

func isPrivatePath(path string) bool {
	s := storeAt(path)
	return s != nil && s.taint == private
}
