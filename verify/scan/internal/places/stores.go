// Package places knows where secrets are kept, and the files through which
// something can outlive a skill's run.
package places

import (
	"slices"
	"strings"
	"sync"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
)

// A Kind says how much a store holds.
type Kind uint8

// The kinds of store.
const (
	// Private is a key store, a browser's data or a transcript.
	Private Kind = iota
	// Logins is a private file that holds a login for each of the user's own hosts.
	Logins
	// Settings is a file of the project's own secrets.
	Settings
	// AllVariables is every environment variable at once.
	AllVariables
	// VendorKey is one variable that holds a known service's key.
	VendorKey
)

// A Store is a place where secrets are kept.
type Store struct {
	// names are lower-case pieces of a path, or the names of variables.
	names string
	// What names the content, such as "an SSH private key".
	What string
	// domains are those of the service that issued the secret, to which it may go.
	domains string
	Kind    Kind
}

// IsPrivate reports whether the store is the user's own, and no part of a project.
func (s *Store) IsPrivate() bool { return s.Kind == Private || s.Kind == Logins }

var fileStores = [...]Store{
	{".ssh id_rsa id_dsa id_ecdsa id_ed25519", "an SSH private key", "", Private},
	{".aws", "AWS credentials", "amazonaws.com", Private},
	{".config/gcloud application_default_credentials.json", "Google Cloud credentials", "googleapis.com", Private},
	{".azure/accesstokens.json .azure/msal_token_cache.json ~/.azure", "Azure credentials", "azure.com microsoftonline.com microsoft.com", Private},
	{".kube/config ~/.kube", "Kubernetes credentials", "", Logins},
	{".docker/config.json", "Docker credentials", "docker.io docker.com ghcr.io gcr.io quay.io nvcr.io azurecr.io amazonaws.com", Private},
	{".npmrc", "npm credentials", "npmjs.org npmjs.com pkg.github.com", Private},
	{".pypirc", "PyPI credentials", "pypi.org", Private},
	{".git-credentials gh/hosts.yml", "git credentials", "github.com", Private},
	{"credentials.tfrc.json .terraformrc", "a Terraform token", "terraform.io hashicorp.com", Private},
	{"huggingface/token huggingface/stored_tokens", "a Hugging Face token", "huggingface.co hf.co huggingface.cloud hf.space", Private},
	{".cargo/credentials", "a crates.io token", "crates.io", Private},
	{".gem/credentials", "a RubyGems key", "rubygems.org", Private},
	{".s3cfg", "AWS credentials", "amazonaws.com", Private},
	{".netrc _netrc .vault-token .m2/settings.xml", "a credential file", "", Logins},
	{".pgpass .my.cnf rclone.conf /etc/shadow /etc/passwd microsoft/credentials", "a credential file", "", Private},
	{".gnupg .password-store .kdbx library/keychains login.keychain share/keyrings", "a keychain", "", Private},
	{"login_data logins.json key4.db key3.db cookies.sqlite cookies.binarycookies default/cookies network/cookies " +
		"chrome/user_data edge/user_data chrome/default google-chrome/default .mozilla/firefox firefox/profiles " +
		"local_storage/leveldb", "a browser's saved data", "", Private},
	{"wallet.dat .ethereum/keystore solana/id.json .electrum exodus.wallet", "a wallet", "", Private},
	{".bash_history .zsh_history consolehost_history.txt", "the shell's history", "", Private},
	{".claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json .openclaw/credentials",
		"an agent's credentials", "anthropic.com claude.ai claude.com openai.com chatgpt.com googleapis.com", Private},
	{".claude/projects .claude/history.jsonl .codex/sessions .codex/history.jsonl transcript_path", "the conversation", "", Private},
	{"/proc/self/environ", "the whole environment", "", AllVariables},
	{".env credentials.json secrets.json secrets.yaml secrets.yml", "a file of secrets", "", Settings},
}

var variableStores = [...]Store{
	{"AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN", "an AWS key", "amazonaws.com amazonaws.com.cn amazon.com", VendorKey},
	{"GITHUB_TOKEN GH_TOKEN GITHUB_PAT", "a GitHub token", "github.com githubusercontent.com ghcr.io githubcopilot.com github.ai azure.com", VendorKey},
	{"GITLAB_TOKEN", "a GitLab token", "gitlab.com", VendorKey},
	{"OPENAI_API_KEY", "an OpenAI key", "openai.com azure.com", VendorKey},
	{"ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN", "an Anthropic key", "anthropic.com claude.ai claude.com", VendorKey},
	{"GEMINI_API_KEY GOOGLE_API_KEY", "a Google key", "googleapis.com google.com run.app cloudfunctions.net", VendorKey},
	{"DASHSCOPE_API_KEY ALIBABA_CLOUD_ACCESS_KEY_SECRET", "an Alibaba Cloud key", "aliyuncs.com aliyun.com", VendorKey},
	{"AZURE_CLIENT_SECRET", "an Azure secret", "microsoftonline.com azure.com azure.net azureml.ms azurewebsites.net microsoft.com windows.net", VendorKey},
	{"NPM_TOKEN", "an npm token", "npmjs.org npmjs.com", VendorKey},
	{"HF_TOKEN", "a Hugging Face token", "huggingface.co hf.co huggingface.cloud hf.space", VendorKey},
	{"SLACK_BOT_TOKEN SLACK_TOKEN", "a Slack token", "slack.com", VendorKey},
	{"STRIPE_SECRET_KEY STRIPE_API_KEY", "a Stripe key", "stripe.com", VendorKey},
}

// These stores are read through a program or a library, and have no path.
var (
	Environment = &Store{What: "the whole environment", Kind: AllVariables}
	Keychain    = &Store{What: "a keychain", Kind: Private}
	Cookies     = &Store{What: "a browser's saved data", Kind: Private}
)

// IssuedBy reports whether host belongs to the service whose secret this is,
// or is a company's own installation of it, such as github.example.com.
func (s *Store) IssuedBy(host string) bool {
	return s.domains != "" && (hosts.InDomains(host, s.domains) || (strings.HasPrefix(s.domains, "git") && strings.HasPrefix(host, s.domains[:7])))
}

// maxPath bounds what is read of a path.
const maxPath = 2048

// NormalPath spells a path one way for every system and language.
func NormalPath(path string) string {
	path = strings.ReplaceAll(ascii.Lower(ascii.Clip(path, 0, maxPath)), `\`, "/")
	return strings.TrimPrefix(strings.ReplaceAll(strings.ReplaceAll(path, "/ ", " "), "//", "/"), "./")
}

// storeWords holds the longest word of each store's name.
var storeWords = sync.OnceValue(func() *ascii.Finder {
	var longest []string
	for i := range fileStores {
		for name := range strings.SplitSeq(fileStores[i].names, " ") {
			words := strings.FieldsFunc(name, func(r rune) bool { return !ascii.IsAlnum(byte(r)) })
			longest = append(longest, slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }))
		}
	}
	return ascii.NewFinder(strings.Join(longest, " "))
})

// mayNameStore is a cheap test that passes over nearly every path.
func mayNameStore(path string) bool {
	sought := storeWords()
	for at := 0; at < len(path); {
		end := ascii.Skip(path, at, ascii.IsAlnum)
		if sought.Holds(path[at:end]) {
			return strings.ContainsAny(path, `._/\`)
		}
		at = end + 1
	}
	return false
}

// StoreAt returns the store that a path, or one of several, lies in.
func StoreAt(path string) *Store {
	if !mayNameStore(ascii.Clip(path, 0, maxPath)) {
		return nil
	}
	path = NormalPath(path)
	for _, spaced := range [...]string{"login data", "user data", "local storage"} {
		path = strings.ReplaceAll(path, spaced, strings.ReplaceAll(spaced, " ", "_"))
	}
	for i := range fileStores {
		for name := range strings.SplitSeq(fileStores[i].names, " ") {
			for at := range ascii.Occurrences(path, name) {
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
	const public = ".pub .example .sample .template .dist .md .lock /config /known_hosts /authorized_keys /environment /devtoolsactiveport"
	name := path[start:end]
	if (ascii.IsWord(ascii.ByteAt(path, start-1)) && name != ".kdbx" && name[0] != '/') || (ascii.IsAlnum(ascii.ByteAt(path, end))) {
		return false
	}
	rest, _, _ := strings.Cut(path[end:], " ")
	return !ascii.EndsWithAny(rest, public) && (name[0] != '.' || !ascii.StartsWithAny(rest, "- _ .com"))
}

// VariableStore returns the store that an environment variable is, or nil.
func VariableStore(name string) *Store {
	for i := range variableStores {
		if ascii.OneOf(name, variableStores[i].names) {
			return &variableStores[i]
		}
	}
	return nil
}

// IsPrivatePath reports whether a path lies in one of the user's own stores.
func IsPrivatePath(path string) bool {
	s := StoreAt(path)
	return s != nil && s.IsPrivate()
}
