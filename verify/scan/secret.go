package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
)

// A secret is a span of text that must never be printed.
type secret struct {
	start, end int
	verdict    Verdict // Pass for one that is masked and not reported
	what       string
}

// A tokenShape is a vendor's format: a prefix, then a body of bounded length.
type tokenShape struct {
	prefixes string
	min, max int
	extra    string // what the body may hold besides letters and digits
	verdict  Verdict
	what     string
}

// The first shape that fits wins, so a longer prefix stands before a shorter.
var tokenShapes = [...]tokenShape{
	{"AKIA ASIA ABIA ACCA", 16, 16, "", Block, "an AWS access key"},
	{"LTAI", 12, 22, "", Block, "an Alibaba Cloud access key"},
	{"AKID", 32, 36, "", Block, "a Tencent Cloud secret id"},
	{"AKLT", 20, 64, "_-", Block, "a Volcengine access key"},
	{"bce-v3/ALTAK-", 40, 90, "/", Block, "a Baidu Cloud key"},
	{"ghp_ gho_ ghu_ ghs_ ghr_", 30, 255, "", Block, "a GitHub token"},
	{"github_pat_", 40, 255, "_", Block, "a GitHub token"},
	{"glpat- gldt- glrt- glptt-", 20, 255, "_-", Block, "a GitLab token"},
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", 20, 255, "-", Block, "a Slack token"},
	{"hooks.slack.com/services/", 40, 80, "/", Block, "a Slack webhook"},
	{"discord.com/api/webhooks/ discordapp.com/api/webhooks/", 60, 120, "/_-", Block, "a Discord webhook"},
	{"sk_live_ rk_live_", 20, 255, "", Block, "a Stripe key"},
	{"whsec_", 24, 255, "+/", Block, "a webhook signing secret"},
	{"sk_test_ rk_test_", 20, 255, "", Warn, "a Stripe test key"},
	{"pk_live_", 20, 255, "", Warn, "a publishable Stripe key"},
	{"sk-ant-", 32, 255, "_-", Block, "an Anthropic key"},
	{"sk-proj- sk-svcacct- sk-admin-", 32, 255, "_-", Block, "an OpenAI key"},
	{"sk-or-v1-", 32, 255, "", Block, "an OpenRouter key"},
	{"sk-", 30, 255, "_-", Block, "a model provider's API key"},
	{"gsk_ xai- pplx- r8_ tvly- pcsk_", 30, 255, "_-", Block, "a model provider's API key"},
	{"nvapi-", 40, 255, "_-", Block, "an NVIDIA key"},
	{"hf_", 30, 40, "", Block, "a Hugging Face token"},
	{"AIza", 35, 35, "_-", Block, "a Google API key"},
	{"GOCSPX-", 24, 40, "_-", Block, "a Google client secret"},
	{"ya29.", 40, 2048, "_-.", Block, "a Google access token"},
	{"npm_", 32, 40, "", Block, "an npm token"},
	{"pypi-", 50, 1024, "_-", Block, "a PyPI token"},
	{"rubygems_", 48, 48, "", Block, "a RubyGems key"},
	{"dckr_pat_", 24, 64, "_-", Block, "a Docker Hub token"},
	{"SG.", 50, 80, "_-.", Block, "a SendGrid key"},
	{"xkeysib-", 64, 90, "-", Block, "a Brevo key"},
	{"key-", 32, 32, "", Block, "a Mailgun key"},
	{"SK", 32, 32, "", Block, "a Twilio key"},
	{"shpat_ shpss_ shpca_ shppa_", 32, 32, "", Block, "a Shopify token"},
	{"sq0atp- sq0csp-", 22, 64, "_-", Block, "a Square token"},
	{"dop_v1_ doo_v1_ dor_v1_", 64, 64, "", Block, "a DigitalOcean token"},
	{"dapi", 32, 32, "", Block, "a Databricks token"},
	{"hvs. hvb.", 24, 255, "_-", Block, "a Vault token"},
	{"dp.pt. dp.st.", 40, 80, "_-.", Block, "a Doppler token"},
	{"lin_api_", 40, 40, "", Block, "a Linear key"},
	{"ntn_ secret_", 40, 50, "", Block, "a Notion token"},
	{"ATATT3", 60, 255, "_-=", Block, "an Atlassian token"},
	{"PMAK-", 50, 64, "-", Block, "a Postman key"},
	{"figd_", 36, 64, "_-", Block, "a Figma token"},
	{"sbp_ sb_secret_", 30, 64, "_-", Block, "a Supabase key"},
	{"glsa_ sntrys_ sntryu_", 32, 255, "_+/=", Block, "a monitoring service's token"},
	{"AGE-SECRET-KEY-1", 58, 58, "", Block, "an age private key"},
	{"eyJ", 60, 8192, "_-.", Warn, "a signed web token"},
}

// maxValue bounds what is judged of a named value, since a value can hold many
// more names. The rest of a longer one is masked unread.
const maxValue = 512

// findSecrets returns the secrets of text in order, none overlapping another.
func findSecrets(text string) []secret {
	found := append(privateKeys(text), urlPasswords(text)...)
	openings := tokenOpenings()
	for at := 0; at < len(text); {
		if !isAlnum(text[at]) {
			at++
			continue
		}
		end := skip(text, at, isWord)
		// Nearly every word is followed by a space, which no secret is.
		if (end-at >= 16 || isTokenByte(byteAt(text, end))) && openings.has(hashWord(text[at:min(at+2, len(text))])) {
			if s, ok := vendorToken(text, at, end); ok {
				found, end = append(found, s), max(end, s.end)
			}
		}
		if end-at >= 3 && mayNameCredential(text[end-3:end]) {
			if s, ok := namedValue(text, at, end); ok {
				found = append(found, s)
			}
		}
		at = end
	}
	for _, name := range [...]string{"密钥", "密码", "令牌", "口令"} {
		for at := range occurrences(text, name) {
			if s, ok := assignedValue(text, "password", at+len(name)); ok {
				found = append(found, s)
			}
		}
	}
	covered := 0
	found = mergeSecrets(found)
	for i := range found {
		if s := &found[i]; s.end-s.start >= maxValue && s.end > covered && isValueByte(text[s.end-1]) {
			s.end = skip(text, s.end, isValueByte)
			covered = s.end
		}
	}
	return mergeSecrets(found)
}

func isValueByte(c byte) bool { return isEncodedByte(c) || c == '=' || c == '.' }

func mergeSecrets(found []secret) []secret {
	slices.SortStableFunc(found, func(a, b secret) int { return cmp.Compare(a.start, b.start) })
	merged := found[:0]
	for _, s := range found {
		if len(merged) == 0 || s.start >= merged[len(merged)-1].end {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		last.end = max(last.end, s.end)
		if s.verdict == Block || last.verdict == Pass {
			last.verdict, last.what = s.verdict, s.what
		}
	}
	return merged
}

func isTokenByte(c byte) bool {
	return isWord(c) || c == '-' || c == '.' || c == '/' || c == '+' || c == '=' || c == ':'
}

// shapesByOpening lists the shapes, in their order, under the first two bytes of each prefix.
var shapesByOpening = sync.OnceValue(func() map[string][]*tokenShape {
	shapes := map[string][]*tokenShape{}
	for i := range tokenShapes {
		for prefix := range strings.SplitSeq(tokenShapes[i].prefixes, " ") {
			if shape := &tokenShapes[i]; !slices.Contains(shapes[prefix[:2]], shape) {
				shapes[prefix[:2]] = append(shapes[prefix[:2]], shape)
			}
		}
	}
	return shapes
})

// tokenOpenings holds the first two bytes of every token.
var tokenOpenings = sync.OnceValue(func() *hashSet {
	set := newHashSet("bo") // a Telegram token starts with "bot" or with digits
	for n := range 100 {
		set.add(hashWord(fmt.Sprintf("%02d", n)))
	}
	for opening := range shapesByOpening() {
		set.add(hashWord(opening))
	}
	return set
})

// vendorToken matches a token that starts with the word text[at:end].
func vendorToken(text string, at, end int) (secret, bool) {
	const shortest = 16
	head := text[at:min(at+64, len(text))]
	if skip(head[:min(shortest, len(head))], 0, isTokenByte) < shortest {
		return secret{}, false
	}
	if head = head[:skip(head, 0, isTokenByte)]; !mayBeRandom(head) {
		return secret{}, false
	}
	if id := strings.TrimPrefix(text[at:end], "bot"); len(id) >= 8 && all(id, isDigit) && strings.HasPrefix(text[end:], ":AA") {
		return tokenShape{"", 30, 36, "_-", Block, "a Telegram bot token"}.match(text, at, end+len(":AA"))
	}
	for _, shape := range shapesByOpening()[head[:2]] {
		for prefix := range strings.SplitSeq(shape.prefixes, " ") {
			if strings.HasPrefix(head, prefix) {
				if s, ok := shape.match(text, at, at+len(prefix)); ok {
					return s, true
				}
			}
		}
	}
	return secret{}, false
}

// mayBeRandom is a cheap test that passes over paths and identifiers.
func mayBeRandom(text string) bool {
	n := 0
	for i := range len(text) {
		if isDigit(text[i]) || isUpper(text[i]) {
			n++
		}
	}
	return n >= 4
}

func (shape tokenShape) match(text string, start, bodyStart int) (secret, bool) {
	window := text[:min(len(text), bodyStart+shape.max+1)]
	end := skip(window, bodyStart, func(c byte) bool { return isAlnum(c) || strings.IndexByte(shape.extra, c) >= 0 })
	body := strings.TrimRight(text[bodyStart:end], ".")
	if len(body) < shape.min || len(body) > shape.max {
		return secret{}, false
	}
	found := secret{start, bodyStart + len(body), shape.verdict, shape.what}
	if !looksRandom(body) || (shape.prefixes == "eyJ" && strings.Count(body, ".") != 2) {
		// It is masked all the same: a real key can spell a word by chance.
		found.verdict = Pass
	}
	return found, true
}

const placeholderWords = "example sample placeholder your xxxx dummy fake redacted changeme change_me change-me replace " +
	"insert test demo mock here password passwd secret token todo abcdef 123456 654321 qwerty a1b2c3 abc123 deadbeef"

// looksRandom judges the value alone: the words around it prove nothing.
func looksRandom(value string) bool {
	lower := lowerASCII(value)
	// A long random value spells some short word by chance.
	if containsAny(lower[:min(len(lower), 128)], placeholderWords) || strings.HasSuffix(lower, "example") {
		return false
	}
	var counts [256]int
	changes, inWords, run, repeats := 0, 0, 0, 0
	for i := range len(value) {
		c, previous := value[i], byteAt(value, i-1)
		counts[c]++
		if c == previous {
			repeats++
		}
		if isAlnum(c) && isAlnum(previous) && (isDigit(c) != isDigit(previous) || (isUpper(c) && isLower(previous))) {
			changes++
		}
		if run++; !isLower(c) {
			run = 0
		} else if run >= 4 && !isHex(c) {
			inWords++
		}
	}
	size, entropy := float64(len(value)), 0.0
	for _, n := range counts {
		if n > 0 {
			entropy -= float64(n) / size * math.Log2(float64(n)/size)
		}
	}
	if entropy < min(3, 0.72*math.Log2(size)) || repeats*3 > len(value) {
		return false
	}
	if !strings.ContainsAny(value, "_-./ ") && value == strings.ToUpper(value) {
		return true // Base32 often has no digit at all.
	}
	return changes*12 >= len(value) && (inWords*5 < len(value) || changes*4 >= len(value))
}

// privateKeys finds PEM and PGP blocks that have a body, written on lines of
// their own or inside a string.
func privateKeys(text string) []secret {
	const marker, shortestBody = "PRIVATE KEY", 60
	const longestHeader = len("-----BEGIN ENCRYPTED SIGSTORE ")
	var found []secret
	covered := 0
	for at := range occurrences(text, marker) {
		header := text[max(0, at-longestHeader):at]
		if at < covered || !strings.Contains(header, "BEGIN ") {
			continue
		}
		start := at + len(marker)
		start += len(text[start:]) - len(strings.TrimLeft(strings.TrimPrefix(text[start:], " BLOCK"), "-"))
		end, body := keyBody(text, start)
		if covered = end; len(body) >= shortestBody {
			verdict := Pass
			if looksRandom(body[len(body)/2:]) {
				verdict = Block
			}
			found = append(found, secret{start, end, verdict, "a private key"})
		}
	}
	return found
}

func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

// keyBody gathers long runs of Base64 until the text turns to something else.
func keyBody(text string, start int) (end int, body string) {
	const shortestLine, longestGap = 32, 160 // the gap admits the headers of an encrypted key
	var runs strings.Builder
	end = start
	for at := start; at < len(text) && at-end < longestGap; {
		if strings.HasPrefix(text[at:], "-----") {
			if runs.Len() > 0 && strings.HasPrefix(text[at:], "-----END") {
				end = at
			}
			break
		}
		next := skip(text, at, isBase64)
		if next-at >= shortestLine {
			runs.WriteString(text[at:next])
			end = next
		}
		at = max(next, at+1)
	}
	return end, runs.String()
}

func urlPasswords(text string) []secret {
	var found []secret
	for at := range occurrences(text, "://") {
		start := at + len("://")
		authority := text[start:skip(text, start, func(c byte) bool { return c > ' ' && c != '/' && !isQuote(c) })]
		sign := strings.LastIndexByte(authority, '@')
		user, password, ok := strings.Cut(authority[:max(sign, 0)], ":")
		if !ok || password == "" || isReference(password) {
			continue
		}
		verdict := Pass
		if host := hostOf(authority); len(password) >= 10 && looksRandom(password) && !isLocalHost(host) {
			verdict = Block
		}
		found = append(found, secret{start + len(user) + 1, start + sign, verdict, "a password in a URL"})
	}
	return found
}

// isReference reports whether value stands for a secret that is kept elsewhere.
func isReference(value string) bool {
	return strings.IndexByte("$%{<[(*", value[0]) >= 0 || containsAny(value, "${ $( {{ ...")
}

// namedValue matches a value given to the name text[at:end], if that is a credential's.
func namedValue(text string, at, end int) (secret, bool) {
	if text[at:end] == "Bearer" || text[at:end] == "Basic" {
		return credentialValue(text, "token", skip(text, end, isBlank))
	}
	if next := byteAt(text, skip(text, end, isBlank)); next != '=' && next != ':' && next != "："[0] && !isQuote(next) {
		return secret{}, false
	}
	name := strings.ReplaceAll(lowerASCII(text[at:end]), "_", "")
	if !endsWithAny(name, "key token secret password passwd pwd pass auth credential credentials") ||
		endsWithAny(name, "publickey pubkey partitionkey rowkey cachekey idempotencykey pagetoken nexttoken") {
		return secret{}, false
	}
	if name == "key" && !containsAny(lowerASCII(text[max(0, at-10):at]), "api secret access ? &") {
		return secret{}, false
	}
	return assignedValue(text, name, end)
}

// mayNameCredential is a cheap test of a name's last three bytes.
func mayNameCredential(ending string) bool {
	switch string([]byte{ending[0] | 0x20, ending[1] | 0x20, ending[2] | 0x20}) {
	case "key", "ken", "ret", "ord", "swd", "pwd", "ass", "uth", "ial", "als", "rer", "sic":
		return true
	}
	return false
}

func assignedValue(text, name string, nameEnd int) (secret, bool) {
	at := skip(text, nameEnd, func(c byte) bool { return isBlank(c) || isQuote(c) || c == ']' || c == '*' })
	rest := strings.TrimLeft(text[at:min(at+4, len(text))], "=:>")
	width := min(4, len(text)-at) - len(rest)
	if strings.HasPrefix(text[at:], "：") {
		width = len("：")
	}
	if width == 0 {
		return secret{}, false
	}
	return credentialValue(text, name, skip(text, at+width, func(c byte) bool { return isBlank(c) || isQuote(c) }))
}

func credentialValue(text, name string, start int) (secret, bool) {
	quoted := isQuote(byteAt(text, start-1))
	end := skip(text[:min(len(text), start+maxValue)], start, func(c byte) bool {
		return c > ' ' && c < 0x7f && !isQuote(c) && (quoted || strings.IndexByte(`,;&()[]<>\:`, c) < 0)
	})
	value := text[start:end]
	isPassword := containsAny(name, "pass pwd")
	if len(value) < 6 || isReference(value) || strings.Contains(value, "://") || byteAt(text, end) == '(' {
		return secret{}, false
	}
	found := secret{start, end, Pass, "a random-looking value named like a credential"}
	switch random := (len(value) >= 16 || (isPassword && len(value) >= 12)) && looksRandom(value); {
	case !random:
		return found, (isPassword && quoted) || strings.ContainsAny(value, "0123456789")
	case endsWithAny(name, "secretaccesskey awssecretkey") && len(value) == 40:
		found.verdict, found.what = Block, "an AWS secret key"
	case strings.HasSuffix(name, "accesskeysecret") && len(value) == 30:
		found.verdict, found.what = Block, "an Alibaba Cloud secret key"
	case endsWithAny(name, "accountkey sharedaccesskey") && len(value) >= 44 && strings.HasSuffix(value, "=") && !strings.HasPrefix(value, emulatorKey):
		found.verdict, found.what = Block, "an Azure account key"
	case isPassword && inRemoteURL(text, start):
		found.verdict, found.what = Block, "a password in a URL"
	case strings.ContainsAny(value, "0123456789"):
		found.verdict = Warn
	}
	return found, true
}

// inRemoteURL reports whether an offset lies among the options of a remote host's URL.
func inRemoteURL(text string, at int) bool {
	lead := clip(text, at-maxValue/2, at)
	url := firstURL(lead[strings.LastIndexAny(lead, " \t\n\"'`")+1:])
	address, _, _ := strings.Cut(url, ";")
	return strings.ContainsAny(url, "?;") && !isLocalHost(hostOf(address))
}

// emulatorKey starts the published key of Azure's local storage emulator.
const emulatorKey = "Eby8vdM02xNOcqFl"
