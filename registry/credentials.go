package registry

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/loopback"
)

const (
	gitHubRegistry    = "ghcr.io"
	gitHubTokenOrigin = "GITHUB_TOKEN"
	// apiVersionHeader is on nearly every answer of a registry.
	apiVersionHeader = "Docker-Distribution-Api-Version"
)

// A Credential signs in to a registry: a username and password, or a bearer
// token that the registry takes as it is.
type Credential struct {
	Username, Password string
	Token              string
}

// A credential is one way to present ourselves. The zero one is anonymous.
type credential struct {
	auth.Credential
	origin string
}

// maxCredentials counts the program's own, Docker's, GITHUB_TOKEN, and none.
const maxCredentials = 4

// findCredentials returns what to try, in order. It runs only once the host
// has asked for a credential, since a helper can be slow or show a dialog.
func (h *host) findCredentials() []credential {
	var found []credential
	add := func(origin string, value auth.Credential, err error) {
		if err != nil {
			h.options.Warn(fmt.Sprintf("the credential for %s cannot be read, so none is used: %v", h.name, err))
		} else if value != auth.EmptyCredential {
			found = append(found, credential{value, origin})
		}
	}
	if h.options.Credentials != nil {
		given, err := h.options.Credentials(h.name)
		add("this program", auth.Credential{Username: given.Username, Password: given.Password, AccessToken: given.Token}, err)
	}
	if h.options.DockerConfig != "" {
		stored, err := h.storedCredential()
		add(h.options.DockerConfig, stored, err)
	}
	if h.name == gitHubRegistry && h.options.GitHubToken != "" && !h.plainHTTP {
		found = append(found, credential{auth.Credential{Username: "token", Password: h.options.GitHubToken}, gitHubTokenOrigin})
	}
	return append(found, credential{})
}

func (h *host) storedCredential() (auth.Credential, error) {
	store, err := credentials.NewStore(h.options.DockerConfig, credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, err
	}
	stored, err := store.Get(context.Background(), credentials.ServerAddressFromRegistry(h.name))
	if err != nil {
		// The library's message can quote the entry that it failed to decode.
		return auth.EmptyCredential, fmt.Errorf("its entry in %s, or the helper named there, does not work", h.options.DockerConfig)
	}
	return stored, nil
}

// Credential returns what was supplied or saved for a host that need not be a
// registry. The username is empty for a bare token, and both are if there is none.
func (c *Client) Credential(host string) (username, secret string) {
	for _, found := range c.host(host).credentials() {
		if found.origin != gitHubTokenOrigin {
			return found.Username, cmp.Or(found.Password, found.RefreshToken, found.AccessToken)
		}
	}
	return "", ""
}

func (c *Client) credentialStore() (*credentials.DynamicStore, error) {
	return credentials.NewStore(c.options.DockerConfig, credentials.StoreOptions{AllowPlaintextPut: true, DetectDefaultNativeStore: true})
}

// Login checks a credential against a registry and saves it as Docker would:
// with the configured helper, or else in the configuration file.
func (c *Client) Login(ctx context.Context, registry, username, password string) error {
	h, err := c.remoteHost(registry)
	if err != nil {
		return err
	}
	given := credential{auth.Credential{Username: username, Password: password}, "this login"}
	if err := h.as(given).registry().Ping(ctx); err != nil {
		return translate(err)
	}
	return c.SaveCredential(ctx, h.name, username, password)
}

// SaveCredential is [Client.Login] without the check, for a host that is no
// registry. With no username, the secret is a bare token.
func (c *Client) SaveCredential(ctx context.Context, host, username, secret string) error {
	store, err := c.credentialStore()
	if err != nil {
		return err
	}
	saved := auth.Credential{Username: username, Password: secret}
	if username == "" {
		// This is the one form without a username that files and helpers both keep.
		saved = auth.Credential{RefreshToken: secret}
	}
	defer keepOwner(c.options.DockerConfig)()
	return store.Put(ctx, credentials.ServerAddressFromRegistry(host), saved)
}

// keepOwner returns a function that gives a file back to its present owner. The
// credential store replaces Docker's file, which would leave it root's after sudo.
func keepOwner(path string) (restore func()) {
	before, err := os.Lstat(path)
	if err != nil {
		return func() {}
	}
	return func() { atomicfs.CopyOwner(path, before) }
}

// A Probe is what a host tells a stranger who asks for the registry API.
type Probe struct {
	PlainHTTP bool
	// IsRegistry is unset also for a registry behind a web server that only asks
	// for a password.
	IsRegistry bool
}

// Probe asks a host what it is, with no credential.
func (c *Client) Probe(ctx context.Context, host string) (Probe, error) {
	h, err := c.remoteHost(host)
	if err != nil {
		return Probe{}, err
	}
	if c.options.Offline {
		return Probe{}, ErrOffline
	}
	probe := Probe{PlainHTTP: h.plainHTTP || loopback.Is(h.name) && !h.speaksTLS(ctx)}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.url(""), nil)
	if err != nil {
		return probe, err
	}
	if probe.PlainHTTP {
		request.URL.Scheme = "http"
	}
	response, err := h.RoundTrip(request)
	if err != nil {
		return probe, err
	}
	defer response.Body.Close()
	challenge := strings.ToLower(response.Header.Get("Www-Authenticate"))
	hasTokenService := strings.HasPrefix(challenge, "bearer") && strings.Contains(challenge, `realm="http`)
	probe.IsRegistry = hasTokenService || response.Header.Get(apiVersionHeader) != ""
	return probe, nil
}

// Logout removes the saved credential, and reports whether there was one.
func (c *Client) Logout(ctx context.Context, registry string) (bool, error) {
	h, err := c.remoteHost(registry)
	if err != nil {
		return false, err
	}
	store, err := c.credentialStore()
	if err != nil {
		return false, err
	}
	if stored, err := h.storedCredential(); err == nil && stored == auth.EmptyCredential {
		return false, nil
	}
	defer keepOwner(c.options.DockerConfig)()
	return true, credentials.Logout(ctx, store, h.name)
}

func (h *host) registry() *remote.Registry {
	registry := &remote.Registry{}
	registry.Client, registry.Reference.Registry = h, h.name
	return registry
}
