package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/loopback"
	"skillpkg/internal/parallel"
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

// maxPodmanLogins bounds the namespaces of one registry whose logins are tried.
const maxPodmanLogins = 8

// maxCredentials also counts the program's own, Docker's, GITHUB_TOKEN, and none.
const maxCredentials = maxPodmanLogins + 4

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
	file, keys, err := h.podmanKeys()
	add(file, auth.EmptyCredential, err)
	for _, key := range keys[:min(len(keys), maxPodmanLogins)] {
		stored, err := h.credentialIn(file, key)
		add(file, stored, err)
	}
	if h.name == gitHubRegistry && h.options.GitHubToken != "" && !h.plainHTTP {
		found = append(found, credential{auth.Credential{Username: "token", Password: h.options.GitHubToken}, gitHubTokenOrigin})
	}
	return append(found, credential{})
}

// podmanKeys returns the first auth file that has logins for the host, and their keys.
// Unlike Docker's, a key may be a namespace, and Docker Hub's is plain docker.io.
func (h *host) podmanKeys() (file string, keys []string, _ error) {
	for _, file := range h.options.AuthFiles {
		var logins struct{ Auths, CredHelpers map[string]json.RawMessage }
		data, err := os.ReadFile(file)
		if err != nil || len(data) == 0 {
			// As under sudo, the variables may name another user's folder.
			continue
		}
		if json.Unmarshal(data, &logins) != nil {
			return file, nil, fmt.Errorf("%s is not valid JSON", file)
		}
		keys = slices.AppendSeq(slices.Collect(maps.Keys(logins.Auths)), maps.Keys(logins.CredHelpers))
		keys = slices.DeleteFunc(keys, func(key string) bool {
			name, _, _ := strings.Cut(strings.TrimPrefix(key, "https://"), "/")
			return credentials.ServerAddressFromRegistry(name) != credentials.ServerAddressFromRegistry(h.name)
		})
		if len(keys) > 0 {
			slices.Sort(keys)
			return file, slices.Compact(keys), nil
		}
	}
	return "", nil, nil
}

func (h *host) storedCredential() (auth.Credential, error) {
	return h.credentialIn(h.options.DockerConfig, credentials.ServerAddressFromRegistry(h.name))
}

// credentialIn reads an entry of a file in Docker's format, or asks the helper that it names.
func (h *host) credentialIn(file, key string) (auth.Credential, error) {
	store, err := credentials.NewStore(file, credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), h.options.Timeout)
	defer cancel()
	// The library goes on waiting for whatever a killed helper has started.
	stored, err := parallel.Await(ctx, func() (auth.Credential, error) { return store.Get(ctx, key) })
	switch {
	case ctx.Err() != nil:
		return auth.EmptyCredential, fmt.Errorf("the helper named in %s did not answer within %s", file, h.options.Timeout)
	case err != nil:
		// The library's message can quote the entry that it failed to decode.
		return auth.EmptyCredential, fmt.Errorf("its entry in %s, or the helper named there, does not work", file)
	}
	return stored, nil
}

// CredentialOnFile is [Client.Credential] for what Docker's file holds itself. It runs no helper.
func (c *Client) CredentialOnFile(host string) (username, secret string) {
	store, err := credentials.NewFileStore(c.options.DockerConfig)
	if err != nil {
		// The fault is reported if the host asks for a credential.
		return "", ""
	}
	stored, _ := store.Get(context.Background(), credentials.ServerAddressFromRegistry(host))
	return stored.Username, secretOf(stored)
}

func secretOf(c auth.Credential) string { return cmp.Or(c.Password, c.RefreshToken, c.AccessToken) }

// Credential returns what was supplied or saved for a host that need not be a
// registry. The username is empty for a bare token, and both are if there is none.
func (c *Client) Credential(host string) (username, secret string) {
	for _, found := range c.host(host).credentials() {
		if found.origin != gitHubTokenOrigin {
			return found.Username, secretOf(found.Credential)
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
