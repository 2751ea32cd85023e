package registry

import (
	"context"
	"fmt"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

const gitHubRegistry = "ghcr.io"

// A credential is one way to present ourselves. The zero one is anonymous.
type credential struct {
	auth.Credential
	origin string
}

// maxCredentials counts Docker's, GITHUB_TOKEN, and none.
const maxCredentials = 3

// findCredentials returns what to try, in order. It runs only once the host
// has asked for a credential, since a helper can be slow or show a dialog.
func (h *host) findCredentials() []credential {
	var found []credential
	if h.options.DockerConfig != "" {
		stored, err := h.storedCredential()
		if err != nil {
			h.options.Warn(fmt.Sprintf("the credential for %s cannot be read, so none is used: %v", h.name, err))
		} else if stored != auth.EmptyCredential {
			found = append(found, credential{stored, h.options.DockerConfig})
		}
	}
	if h.name == gitHubRegistry && h.options.GitHubToken != "" && !h.plainHTTP {
		found = append(found, credential{auth.Credential{Username: "token", Password: h.options.GitHubToken}, "GITHUB_TOKEN"})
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
	store, err := c.credentialStore()
	if err != nil {
		return err
	}
	given := credential{auth.Credential{Username: username, Password: password}, "this login"}
	trial := newHost(h.name, h.options)
	trial.credentials = func() []credential { return []credential{given} }
	if err := trial.registry().Ping(ctx); err != nil {
		return translate(err)
	}
	return store.Put(ctx, credentials.ServerAddressFromRegistry(h.name), given.Credential)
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
	return true, credentials.Logout(ctx, store, h.name)
}

func (h *host) registry() *remote.Registry {
	registry := &remote.Registry{}
	registry.Client, registry.Reference.Registry = h, h.name
	return registry
}
