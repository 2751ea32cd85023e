package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"skillpkg/internal/environ"
	"skillpkg/internal/git"
)

// understood are the http.* settings that a [web] honours, or that mean nothing to
// it. With any other, such as a client's certificate or a file of cookies, git fetches.
var understood = []string{
	"proxy", "sslcainfo", "sslverify", "extraheader", "followredirects", "useragent", "version",
	"postbuffer", "lowspeedlimit", "lowspeedtime", "maxrequests", "minsessions", "sslbackend", "schannelcheckrevoke",
}

// forGitAlone are the variables that stand for such other settings.
var forGitAlone = []string{
	"GIT_SSL_CERT", "GIT_SSL_KEY", "GIT_SSL_CAPATH", "GIT_SSL_VERSION", "GIT_SSL_CIPHER_LIST",
	"GIT_PROXY_SSL_CERT", "GIT_PROXY_SSL_CAINFO", "GIT_HTTP_PROXY_AUTHMETHOD",
}

// webLine returns nil where only git can do as the user's settings say.
func (r *Remote) webLine(ctx context.Context) (line, error) {
	base, err := url.Parse(r.actual)
	if err != nil {
		return nil, err
	}
	w := &web{of: r, base: base}
	w.inAddress, base.User = base.User, nil
	r.web = w

	var own settings
	headers := 0
	if all := r.settings.in("http."); len(all) > 0 {
		listing, err := r.git.With(r.byFolder...).Run(ctx, "config", "-z", "--get-urlmatch", "http", r.actual)
		failure, failed := errors.AsType[*git.Error](err)
		noneApplies := failed && failure.Status == 1
		if err != nil && !noneApplies {
			return nil, err
		}
		for _, record := range git.Records(listing) {
			own = append(own, parseSetting("", strings.TrimPrefix(record, "http.")))
		}
		headers = len(slices.DeleteFunc(all, func(one setting) bool { return !strings.HasSuffix(one.key, ".extraheader") }))
	}
	// A redirect from plain HTTP could lead off this machine.
	w.followsRedirects = r.way == overHTTPS && !own.isOff("followredirects")
	isStrange := slices.ContainsFunc(own, func(one setting) bool { return !slices.Contains(understood, one.key) })
	// Several headers add up, and git has named only the last.
	hasHeaders := headers > 1 && own.get("extraheader") != ""
	proxy, isUsable := r.proxy(own)
	if isStrange || hasHeaders || !isUsable || environ.Get(r.Env, forGitAlone...) != "" {
		return nil, ctx.Err()
	}

	w.extra = http.Header{}
	if name, value, ok := strings.Cut(own.get("extraheader"), ":"); ok {
		w.extra.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	if agent := cmp.Or(environ.Get(r.Env, "GIT_HTTP_USER_AGENT"), own.get("useragent")); agent != "" {
		w.extra.Set("User-Agent", agent)
	}
	security, err := r.tlsConfig(own)
	if err != nil {
		return nil, err
	}
	w.client = &http.Client{
		Transport:     &http.Transport{Proxy: proxy, TLSClientConfig: security, ForceAttemptHTTP2: own.get("version") != "HTTP/1.1"},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return w, ctx.Err()
}

// proxy chooses as git does, where an empty setting switches the variables off.
// It reports false for a proxy that Go would use in another way than git.
func (r *Remote) proxy(own settings) (_ func(*http.Request) (*url.URL, error), isUsable bool) {
	address := environ.Get(r.Env, "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
	switch {
	case r.settings.has("remote.origin.proxy"):
		address = r.settings.get("remote.origin.proxy")
	case own.has("proxy"):
		address = own.get("proxy")
	}
	if address == "" || r.way != overHTTPS {
		return nil, true
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	// Git has another default port, more kinds of SOCKS, and other certificates for a proxy.
	if err != nil || proxy.Port() == "" || proxy.Scheme != "http" && proxy.Scheme != "socks5h" {
		return nil, false
	}
	if _, hasPassword := proxy.User.Password(); proxy.User != nil && !hasPassword {
		// Git asks its helpers for that.
		return nil, false
	}
	config := httpproxy.Config{HTTPSProxy: address, NoProxy: exemptHosts(environ.Get(r.Env, "no_proxy", "NO_PROXY"))}
	choose := config.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }, true
}

// exemptHosts rewrites no_proxy so that Go reads it as git's curl does. There a
// leading dot means nothing, and a star counts only if it is the whole list.
func exemptHosts(list string) string {
	if list == "*" {
		return list
	}
	var hosts []string
	for _, host := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		if !strings.Contains(host, "*") {
			hosts = append(hosts, strings.Trim(host, "."))
		}
	}
	return strings.Join(hosts, ",")
}

func (r *Remote) caFiles() []string {
	if r.CAFiles == nil || r.way != overHTTPS {
		return nil
	}
	return r.CAFiles(r.web.base.Host)
}

// tlsConfig trusts git's certificates, or else the system's, and the user's own beside them.
func (r *Remote) tlsConfig(own settings) (*tls.Config, error) {
	_, unchecked := environ.Lookup(r.Env, "GIT_SSL_NO_VERIFY")
	config := &tls.Config{InsecureSkipVerify: unchecked || own.isOff("sslverify")}
	if bundle := cmp.Or(environ.Get(r.Env, "GIT_SSL_CAINFO"), own.get("sslcainfo")); bundle != "" {
		if inHome, ok := strings.CutPrefix(bundle, "~/"); ok {
			bundle = environ.Get(r.Env, "HOME") + "/" + inHome
		}
		// If it cannot be read, nothing is trusted, and git gets its turn.
		certificates, _ := os.ReadFile(bundle)
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(certificates)
	} else if r.way == overHTTPS && !r.Offline {
		// They load while the connection is made.
		go x509.SystemCertPool() //nolint:errcheck // The handshake reports a failure.
	}
	for _, file := range r.caFiles() {
		certificates, err := os.ReadFile(file)
		if err == nil && config.RootCAs == nil {
			config.RootCAs, err = x509.SystemCertPool()
		}
		if err != nil {
			return nil, err
		}
		if !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%s holds no PEM certificate", file)
		}
	}
	return config, nil
}
