// Package secrets finds keys, tokens and passwords in text, and masks them.
package secrets

import (
	"cmp"
	"slices"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
)

// A Certainty says how sure it is that a span of text is a real secret.
type Certainty uint8

// The certainties, from least to greatest.
const (
	// Unlikely is masked all the same, and not reported.
	Unlikely Certainty = iota
	Possible
	Certain
)

// A Secret is a span of text that must never be printed.
type Secret struct {
	Start, End int
	Certainty  Certainty
	// What names its kind, such as "a GitHub token".
	What string
}

// maxValue bounds what is judged of a named value, since a value can hold many
// more names. The rest of a longer one is masked unread.
const maxValue = 512

// Find returns the secrets of text in order, none overlapping another.
func Find(text string) []Secret {
	found := append(privateKeys(text), urlPasswords(text)...)
	for at := 0; at < len(text); {
		if !ascii.IsAlnum(text[at]) {
			at++
			continue
		}
		end := ascii.WordEnd(text, at)
		// Nearly every word is followed by a space, which no secret is.
		if end-at >= 16 || isTokenByte(ascii.ByteAt(text, end)) {
			if s, ok := vendorToken(text, at, end); ok {
				found, end = append(found, s), max(end, s.End)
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
		for at := range ascii.Occurrences(text, name) {
			if s, ok := assignedValue(text, "password", at+len(name)); ok {
				found = append(found, s)
			}
		}
	}
	covered := 0
	found = Merge(found)
	for i := range found {
		if s := &found[i]; s.End-s.Start >= maxValue && s.End > covered && isValueByte(text[s.End-1]) {
			s.End = ascii.Skip(text, s.End, isValueByte)
			covered = s.End
		}
	}
	return Merge(found)
}

func isValueByte(c byte) bool { return ascii.IsEncoded(c) || c == '=' || c == '.' }

// Merge sorts secrets and joins those that overlap.
func Merge(found []Secret) []Secret {
	slices.SortStableFunc(found, func(a, b Secret) int { return cmp.Compare(a.Start, b.Start) })
	merged := found[:0]
	for _, s := range found {
		if len(merged) == 0 || s.Start >= merged[len(merged)-1].End {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		last.End = max(last.End, s.End)
		if s.Certainty == Certain || last.Certainty == Unlikely {
			last.Certainty, last.What = s.Certainty, s.What
		}
	}
	return merged
}

func isTokenByte(c byte) bool {
	return ascii.IsWord(c) || c == '-' || c == '.' || c == '/' || c == '+' || c == '=' || c == ':'
}

// privateKeys finds PEM and PGP blocks that have a body, written on lines of
// their own or inside a string.
func privateKeys(text string) []Secret {
	const marker, shortestBody = "PRIVATE KEY", 60
	const longestHeader = len("-----BEGIN ENCRYPTED SIGSTORE ")
	var found []Secret
	covered := 0
	for at := range ascii.Occurrences(text, marker) {
		header := text[max(0, at-longestHeader):at]
		if at < covered || !strings.Contains(header, "BEGIN ") {
			continue
		}
		start := at + len(marker)
		start += len(text[start:]) - len(strings.TrimLeft(strings.TrimPrefix(text[start:], " BLOCK"), "-"))
		end, body := keyBody(text, start)
		covered = end
		if len(body) >= shortestBody {
			certainty := Unlikely
			if LooksRandom(body[len(body)/2:]) {
				certainty = Certain
			}
			found = append(found, Secret{start, end, certainty, "a private key"})
		}
	}
	return found
}

func isBase64(c byte) bool { return ascii.IsAlnum(c) || c == '+' || c == '/' || c == '=' }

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
		next := ascii.Skip(text, at, isBase64)
		if next-at >= shortestLine {
			runs.WriteString(text[at:next])
			end = next
		}
		at = max(next, at+1)
	}
	return end, runs.String()
}

func urlPasswords(text string) []Secret {
	var found []Secret
	for at := range ascii.Occurrences(text, "://") {
		start := at + len("://")
		authority := text[start:ascii.Skip(text, start, func(c byte) bool { return c > ' ' && c != '/' && !ascii.IsQuote(c) })]
		sign := strings.LastIndexByte(authority, '@')
		user, password, ok := strings.Cut(authority[:max(sign, 0)], ":")
		if !ok || password == "" || isReference(password) {
			continue
		}
		certainty := Unlikely
		host := hosts.Of(authority)
		// Sentry's addresses are made to be shipped, and only take reports.
		if len(password) >= 10 && LooksRandom(password) && !hosts.IsLocal(host) && !hosts.InDomains(host, "sentry.io") {
			certainty = Certain
		}
		found = append(found, Secret{start + len(user) + 1, start + sign, certainty, "a password in a URL"})
	}
	return found
}

// isReference reports whether value stands for a secret that is kept elsewhere.
func isReference(value string) bool {
	return strings.IndexByte("$%{<[(*", value[0]) >= 0 || ascii.ContainsAny(value, "${ $( {{ ...")
}

// namedValue matches a value given to the name text[at:end], if that is a credential's.
func namedValue(text string, at, end int) (Secret, bool) {
	if text[at:end] == "Bearer" || text[at:end] == "Basic" {
		return credentialValue(text, "token", ascii.Skip(text, end, ascii.IsBlank))
	}
	if next := ascii.ByteAt(text, ascii.Skip(text, end, ascii.IsBlank)); next != '=' && next != ':' && next != "："[0] && !ascii.IsQuote(next) {
		return Secret{}, false
	}
	name := strings.ReplaceAll(ascii.Lower(text[at:end]), "_", "")
	if !ascii.EndsWithAny(name, "key token secret password passwd pwd pass auth credential credentials") ||
		ascii.EndsWithAny(name, "publickey pubkey partitionkey rowkey cachekey idempotencykey pagetoken nexttoken "+
			"publickeytoken continuationtoken synctoken requesttoken idempotencytoken") {
		return Secret{}, false
	}
	if name == "key" && !ascii.ContainsAny(ascii.Lower(text[max(0, at-10):at]), "api secret access ? &") {
		return Secret{}, false
	}
	return assignedValue(text, name, end)
}

// mayNameCredential is a cheap test of a name's last three bytes.
func mayNameCredential(ending string) bool {
	var lower [3]byte
	switch string(ascii.AppendLower(lower[:0], ending)) {
	case "key", "ken", "ret", "ord", "swd", "pwd", "ass", "uth", "ial", "als", "rer", "sic":
		return true
	}
	return false
}

func assignedValue(text, name string, nameEnd int) (Secret, bool) {
	at := ascii.Skip(text, nameEnd, func(c byte) bool { return ascii.IsBlank(c) || ascii.IsQuote(c) || c == ']' || c == '*' })
	rest := strings.TrimLeft(text[at:min(at+4, len(text))], "=:>")
	width := min(4, len(text)-at) - len(rest)
	if strings.HasPrefix(text[at:], "：") {
		width = len("：")
	}
	if width == 0 {
		return Secret{}, false
	}
	return credentialValue(text, name, ascii.Skip(text, at+width, func(c byte) bool { return ascii.IsBlank(c) || ascii.IsQuote(c) }))
}

func credentialValue(text, name string, start int) (Secret, bool) {
	quoted := ascii.IsQuote(ascii.ByteAt(text, start-1))
	end := ascii.Skip(text[:min(len(text), start+maxValue)], start, func(c byte) bool {
		return c > ' ' && c < 0x7f && !ascii.IsQuote(c) && (quoted || strings.IndexByte(`,;&()[]<>\:`, c) < 0)
	})
	value := text[start:end]
	isPassword := ascii.ContainsAny(name, "pass pwd")
	if len(value) < 6 || isReference(value) || strings.Contains(value, "://") || ascii.ByteAt(text, end) == '(' {
		return Secret{}, false
	}
	found := Secret{start, end, Unlikely, "a random-looking value named like a credential"}
	switch random := (len(value) >= 16 || (isPassword && len(value) >= 12)) && LooksRandom(value); {
	case !random:
		return found, (isPassword && quoted) || strings.ContainsAny(value, "0123456789")
	case ascii.EndsWithAny(name, "secretaccesskey awssecretkey") && len(value) == 40:
		found.Certainty, found.What = Certain, "an AWS secret key"
	case strings.HasSuffix(name, "accesskeysecret") && len(value) == 30:
		found.Certainty, found.What = Certain, "an Alibaba Cloud secret key"
	case ascii.EndsWithAny(name, "accountkey sharedaccesskey") && len(value) >= 44 && strings.HasSuffix(value, "=") && !strings.HasPrefix(value, emulatorKey):
		found.Certainty, found.What = Certain, "an Azure account key"
	case isPassword && inRemoteURL(text, start):
		found.Certainty, found.What = Certain, "a password in a URL"
	case isChainAddress(value), inMediaURL(text, start):
	case strings.ContainsAny(value, "0123456789") && !namesIdentifier(name):
		found.Certainty = Possible
	}
	return found, true
}

// namesIdentifier tells a key that finds something, such as "folderKey", from one that unlocks it.
func namesIdentifier(name string) bool {
	const unlocking = "api app secret access private auth master admin service client account license licence subscription signing encryption"
	return name != "key" && strings.HasSuffix(name, "key") && !ascii.ContainsAny(name, unlocking)
}

// isChainAddress reports whether a value is a public address on a blockchain, as a coin's "token" is.
func isChainAddress(value string) bool {
	digits, isHex := strings.CutPrefix(value, "0x")
	return isHex && len(digits) == 40
}

// urlBefore returns the part before an offset of the URL that it lies in, or "".
func urlBefore(text string, at int) string {
	lead := ascii.Clip(text, at-maxValue, at)
	return hosts.FirstURL(lead[strings.LastIndexAny(lead, " \t\n\"'`")+1:])
}

// inMediaURL reports whether an offset lies among the options of a picture's or a
// film's address. A token there opens only that file.
func inMediaURL(text string, at int) bool {
	address, _, hasOptions := strings.Cut(ascii.Lower(urlBefore(text, at)), "?")
	return hasOptions && ascii.EndsWithAny(address, ".png .jpg .jpeg .gif .svg .webp .avif .mp4 .webm .mov .pdf")
}

// inRemoteURL reports whether an offset lies among the options of a remote host's URL.
func inRemoteURL(text string, at int) bool {
	url := urlBefore(text, at)
	address, _, _ := strings.Cut(url, ";")
	return strings.ContainsAny(url, "?;") && !hosts.IsLocal(hosts.Of(address))
}

// emulatorKey starts the published key of Azure's local storage emulator.
const emulatorKey = "Eby8vdM02xNOcqFl"
