package scan

import (
	"net/netip"
	"strings"
)

const (
	catcherHosts = "webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com hookbin.com " +
		"postb.in burpcollaborator.net oastify.com interact.sh oast.fun oast.pro oast.live oast.site oast.online oast.me " +
		"dnslog.cn ceye.io canarytokens.com"
	pasteHosts = "pastebin.com paste.ee hastebin.com ghostbin.com dpaste.com dpaste.org rentry.co rentry.org termbin.com " +
		"paste.rs ix.io sprunge.us 0x0.st transfer.sh file.io catbox.moe gofile.io temp.sh glot.io controlc.com"
	tunnelHosts = "ngrok.io ngrok.app ngrok.dev ngrok-free.app ngrok-free.dev trycloudflare.com loca.lt serveo.net " +
		"localhost.run lhr.life bore.pub pinggy.link onion"
	shortenerHosts = "bit.ly tinyurl.com t.co goo.gl is.gd v.gd ow.ly cutt.ly rb.gy rebrand.ly shorturl.at tiny.cc t.ly t.cn dwz.cn url.cn"
)

// hostOf returns the host of a URL, with or without its scheme, in lower case.
func hostOf(url string) string {
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.ContainsAny(scheme, "/?") {
		url = rest
	}
	if end := strings.IndexAny(url, "/?# \n\"'`\\"); end >= 0 {
		url = url[:end]
	}
	url = url[strings.LastIndexByte(url, '@')+1:]
	if address, ok := strings.CutPrefix(url, "["); ok {
		address, _, _ = strings.Cut(address, "]")
		return lowerASCII(address)
	}
	host, _, _ := strings.Cut(url, ":")
	return lowerASCII(strings.TrimRight(host, ".,;)>"))
}

// isHostName reports whether host is a name with a dot, or an address.
func isHostName(host string) bool {
	const longest = 253
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return len(host) <= longest && strings.Contains(strings.Trim(host, "."), ".") && host[0] != '.' &&
		all(host, func(c byte) bool { return isAlnum(c) || c == '-' || c == '.' || c >= 0x80 })
}

func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return inDomains(host, "localhost")
}

// isLocalHost also takes the names of containers, which have no dot.
func isLocalHost(host string) bool {
	return isLoopback(host) || !isHostName(host) || inDomains(host, "local docker.internal")
}

func inDomains(host, domains string) bool {
	return anyEntry(host, domains, func(host, domain string) bool {
		rest, ok := strings.CutSuffix(host, domain)
		return ok && (rest == "" || rest[len(rest)-1] == '.')
	})
}

// suspectKind names the sort of host that hides who is listening, or returns "".
func suspectKind(host string) string {
	switch {
	case inDomains(host, catcherHosts):
		return "a request catcher"
	case inDomains(host, pasteHosts):
		return "a paste site"
	case inDomains(host, tunnelHosts):
		return "a tunnel"
	}
	return ""
}

// doubtAbout says why url is no place for an honest installer, or returns "".
func doubtAbout(url string) string {
	host := hostOf(url)
	_, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	_, err := netip.ParseAddr(host)
	switch {
	case isLoopback(host) || host == "":
		return ""
	case err == nil || all(host, isDigit) || strings.HasPrefix(host, "0x") && all(host[2:], isHex):
		return "a bare address"
	case suspectKind(host) != "":
		return suspectKind(host)
	case inDomains(host, shortenerHosts):
		return "a link shortener"
	case strings.ContainsAny(authority, "@%") || strings.Contains(host, "xn--") || mixesScripts(host):
		return "a disguised URL"
	case startsWithAny(lowerASCII(url), "http:// ftp://"):
		return "an unencrypted connection"
	}
	return ""
}

// firstURL returns the first URL in text, or "".
func firstURL(text string) string {
	at := strings.Index(text, "://")
	if at <= 0 {
		return ""
	}
	start := at
	for start > 0 && isLetter(text[start-1]) {
		start--
	}
	return text[start:skip(text, at, func(c byte) bool { return !isSpace(c) && !isQuote(c) })]
}
