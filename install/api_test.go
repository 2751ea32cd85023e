package install_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"skillpkg/install"
	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/registry"
)

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func TestFailuresKeepTheirCauses(t *testing.T) {
	f := newFixture(t)
	f.skill("skills/pdf", "one", "")
	f.skill("skills/ocr", "one", "")
	f.commit("skills")
	f.git("-C", "skills", "tag", "v1.0.0")
	for text, matches := range map[string]func(error) bool{
		"github:acme/skills":         is[*discovery.SeveralError],
		"github:acme/skills/none":    is[*discovery.NoSuchSkillError],
		"github:acme/skills/pdf@^2":  is[*origin.NoMatchError],
		"ocr=github:acme/skills/pdf": is[*origin.WrongNameError],
	} {
		if _, err := f.open(f.options()).Plan(t.Context(), f.adding(text)); !matches(err) {
			t.Errorf("%s gives %v", text, err)
		}
	}
	_, err := f.open(f.options()).Plan(t.Context(), install.Request{Agents: []string{"nobody"}})
	if !report.Is(err, report.Agent) {
		t.Errorf("an unknown agent gives %v", err)
	}
}

type countingTransport struct{ requests atomic.Int32 }

func (c *countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return http.DefaultTransport.RoundTrip(request)
}

func TestTheCallersTransportAndCredentialsAreUsed(t *testing.T) {
	server := registrytest.Start(registrytest.Options{GHCR: true})
	defer server.Close()
	f := newFixture(t)
	var transport countingTransport
	var asked atomic.Bool
	options := f.options()
	options.Transport = &transport
	options.Credentials = func(host string) (registry.Credential, error) {
		asked.Store(host == server.Host)
		return registry.Credential{Username: "user", Password: registrytest.Password}, nil
	}
	_, err := f.open(options).Plan(t.Context(), f.adding(server.Host+"/acme/skills/pdf"))
	if sent := int(transport.requests.Load()); err == nil || !asked.Load() || sent == 0 || sent != len(server.Requests()) {
		t.Errorf("the transport carried %d requests, and the credential was asked for: %v (%v)", sent, asked.Load(), err)
	}
}

func TestACancelledPlanStops(t *testing.T) {
	f := newFixture(t)
	f.skill("project/src/pdf", "one", "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.open(f.options()).Plan(ctx, f.adding("./src/pdf")); !errors.Is(err, context.Canceled) {
		t.Errorf("planning gives %v", err)
	}
}
