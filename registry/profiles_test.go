package registry

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"skillpkg/internal/parallel"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

// startProfile starts an imitation that takes the standard form, and any new repository.
func startProfile(t *testing.T, name string) *server {
	options := registrytest.Profiles()[name]
	options.KnownTypesOnly, options.NeedsCreating = false, false
	return startServer(t, options)
}

func everyImmutable(t *testing.T, run func(t *testing.T, s *server)) {
	for name, options := range registrytest.Profiles() {
		if options.Immutable.Status != 0 {
			t.Run(name, func(t *testing.T) { run(t, startProfile(t, name)) })
		}
	}
	// GitLab's 401 must be understood with no credential to tell it by.
	t.Run("open", func(t *testing.T) {
		run(t, startServer(t, registrytest.Options{NoReferrers: true, RefusesRepeats: true, Immutable: registrytest.Profiles()["gitlab"].Immutable}))
	})
}

func TestImmutableTags(t *testing.T) {
	t.Parallel()
	everyImmutable(t, func(t *testing.T, s *server) {
		repository := s.destination("pdf")
		check(t, repository.Tag(t.Context(), s.pdf, "1.0.0"))
		err := repository.Tag(t.Context(), publish(t, repository, "2.0.0"), "1.0.0")
		wantIs(t, err, ErrTagImmutable)
		if _, denied := errors.AsType[*DeniedError](err); denied {
			t.Errorf("it passes for a refused credential: %v", err)
		}

		for _, bundle := range []string{"first", "second", "third", "second"} {
			check(t, s.destination("pdf").Attach(t.Context(), s.pdf, []byte(bundle)))
		}
		wantSignatures(t, s.open(s.signedIn), s.pdf, "first", "second", "third")
	})
}

func TestCopyingTwiceToImmutableTags(t *testing.T) {
	t.Parallel()
	from := newLayout(t)
	pdf := publish(t, from, "1.0.0")
	check(t, from.Attach(t.Context(), pdf, []byte("bundle")))
	signAsCosign2(t, from, pdf, "theirs")
	s := startProfile(t, "nexus")
	signAsCosign2(t, s.destination("pdf"), s.pdf, "ours")
	for range 2 {
		must(s.destination("pdf").CopySignatures(t.Context(), from, pdf.Digest))
		wantSignatures(t, s.open(s.signedIn), pdf, "bundle", "payload by ours", "payload by theirs")
	}
}

// setStatus writes a status with a serial on top of those that are there.
func setStatus(t *testing.T, repository *Repository, serial uint64) {
	t.Helper()
	check(t, repository.SetStatus(t.Context(), must(repository.PushStatus(t.Context(), Status{Serial: serial})), statusesOf(t, repository)))
}

func statusesOf(t *testing.T, repository *Repository) []StoredStatus {
	return must(repository.Statuses(t.Context(), must(repository.Recheck(t.Context(), must(repository.Tags(t.Context()))))))
}

func wantSerials(t *testing.T, repository *Repository, want ...uint64) {
	t.Helper()
	var got []uint64
	for _, stored := range statusesOf(t, repository) {
		got = append(got, stored.Serial)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the serials are %v, want %v", got, want)
	}
}

func TestAStatusNeedsNoTagTwice(t *testing.T) {
	t.Parallel()
	everyImmutable(t, func(t *testing.T, s *server) {
		t.Parallel()
		reader, repository := s.open(s.signedIn), s.destination("pdf")
		wantSerials(t, reader)
		setStatus(t, repository, 1)
		setStatus(t, repository, 2)
		stale := statusesOf(t, repository)
		setStatus(t, repository, 3)
		wantIs(t, repository.SetStatus(t.Context(), must(repository.PushStatus(t.Context(), Status{Serial: 4})), stale), ErrTagChanged)
		wantSerials(t, reader, 3, 2, 1)
	})
}

func TestTheFirstStatusTagMovesWheneverItCan(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	repository := s.destination("pdf")
	wantUnderFirstTag := func(serial uint64) {
		t.Helper()
		if status := must(repository.Statuses(t.Context(), Tags{statusTag}))[0]; status.Serial != serial {
			t.Errorf("%s has serial %d, want %d", statusTag, status.Serial, serial)
		}
	}
	setStatus(t, repository, 1)
	setStatus(t, repository, 2)
	wantUnderFirstTag(2)
	wantSerials(t, repository, 2)

	s.on("PUT .*/"+statusTag+"$", always, failWith(http.StatusPreconditionFailed, "PRECONDITION"))
	setStatus(t, repository, 3)
	wantUnderFirstTag(2)
	s.Intercept(nil)
	setStatus(t, repository, 4)
	wantUnderFirstTag(4)
	wantSerials(t, repository, 4, 3)
}

func TestOnlyTheNewestStatusesAreRead(t *testing.T) {
	t.Parallel()
	layout, tags := newLayout(t), Tags{}
	for serial := range uint64(maxStatusesRead + 1) {
		tag := nextStatusTag(tags)
		if serial == 0 {
			tag = statusTag
		}
		check(t, layout.Tag(t.Context(), must(layout.PushStatus(t.Context(), Status{Serial: serial})), tag))
		tags = append(tags, tag)
		statuses := must(layout.Statuses(t.Context(), tags))
		if len(statuses) != min(len(tags), maxStatusesRead) || statuses[0].Serial != serial {
			t.Fatalf("of %d, %d were read, from serial %d down", len(tags), len(statuses), statuses[0].Serial)
		}
	}
}

func TestAListedStatusThatIsMissingIsAFailure(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	setStatus(t, s.destination("pdf"), 1)
	for _, pattern := range []string{statusTag, "/blobs/"} {
		s.on(pattern, always, failWith(http.StatusNotFound, "MANIFEST_UNKNOWN"))
		_, err := s.open(Options{}).Statuses(t.Context(), Tags{"1.0.0", statusTag})
		wantFailure(t, err, "listed, but could not be fetched")
	}
	s.Requests()
	must(s.open(Options{}).Statuses(t.Context(), Tags{"1.0.0", statusTag + ".old", statusTag + ".1"}))
	s.wantRequests(t, "", 0)
}

func TestOneOfManyWritersGetsATag(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	var manifests []*Manifest
	for i := range 8 {
		manifests = append(manifests, publish(t, layout, "1.0."+strconv.Itoa(i)))
	}
	errs := parallel.Each(manifests, len(manifests), func(manifest *Manifest) error { return layout.MoveTag(t.Context(), manifest, "2.0.0", "") })
	winner := slices.Index(errs, nil)
	if winner < 0 || slices.Contains(errs[winner+1:], nil) || must(layout.Manifest(t.Context(), "2.0.0")).Digest != manifests[winner].Digest {
		t.Errorf("the errors are %v", errs)
	}

	// On a server, a rival whose write comes just after ours is seen when the tag is read back.
	s := startServer(t, registrytest.Options{})
	rival := publish(t, s.destination("pdf"), "1.1.0")
	s.on("GET .*/manifests/2.0.0", 2, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if slices.Contains(s.Requests(), "PUT /v2/acme/pdf/manifests/2.0.0") {
			must(0, s.destination("pdf").Tag(t.Context(), rival, "2.0.0"))
		}
		next.ServeHTTP(w, request)
	})
	wantIs(t, s.destination("pdf").MoveTag(t.Context(), s.pdf, "2.0.0", ""), ErrTagChanged)
}

func TestACachedTagList(t *testing.T) {
	t.Parallel()
	s := startProfile(t, "quay")
	reader, client := s.open(s.signedIn), newClient(s.signedIn)
	must(reader.Tags(t.Context()))
	for _, version := range []string{"1.1.0", "1.2.0"} {
		publish(t, client.Destination(s.source("pdf")), version)
		if tags := must(client.Destination(s.source("pdf")).Tags(t.Context())); !slices.Contains(tags, version) {
			t.Errorf("the publisher of %s is given %q", version, tags)
		}
	}
	stale := must(reader.Tags(t.Context()))
	got := must(reader.Recheck(t.Context(), stale, versionOf("1.2.0"), versionOf("9.0.0")))
	if !slices.Equal(stale, Tags{"1.0.0"}) || !slices.Equal(got, Tags{"1.0.0", "1.2.0"}) {
		t.Errorf("the cached list is %q, and rechecked it is %q", stale, got)
	}

	_, err := client.Direct(s.source("ocr")).Tags(t.Context())
	if wantIs(t, err, ErrNotFound); slices.Contains(s.Repositories(), "acme/ocr") {
		t.Error("reading created the repository")
	}
}

func TestEachRunOfAPublisherGetsAFreshTagList(t *testing.T) {
	t.Parallel()
	s := startProfile(t, "quay")
	options := s.signedIn
	options.CountList = countInMemory()
	for run := range freshPageSizes / 2 {
		version := fmt.Sprintf("2.%d.0", run)
		repository := newClient(options).Destination(s.source("pdf"))
		publish(t, repository, version)
		if tags := must(repository.Tags(t.Context())); !slices.Contains(tags, version) {
			t.Fatalf("the publisher of %s is given %q", version, tags)
		}
	}
}

func TestAnAnswerWithNoListIsNotAnEmptyOne(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	for _, body := range []string{`{}`, `null`, `[]`, `{"errors":[{"code":"DENIED"}]}`, `{"name":"acme/pdf","errors":[{"code":"UNKNOWN"}]}`, `{"tags":"none"}`} {
		s.on("/tags/", always, answerWith("application/json", body))
		_, err := s.open(Options{}).Tags(t.Context())
		wantFailure(t, err, "not a registry's list")
	}
}

func TestANamespaceIsListedOnEveryRegistry(t *testing.T) {
	t.Parallel()
	for name, options := range registrytest.Profiles() {
		t.Run(name, func(t *testing.T) {
			s := startProfile(t, name)
			var warnings record
			signedIn, namespace := s.signedIn, skill.Namespace(s.Host+"/acme")
			signedIn.Warn = warnings.add
			check(t, newClient(signedIn).Catalogue(t.Context(), namespace, []skill.Source{s.source("pdf")}, Provenance{}))
			wantListed := func(options Options) {
				t.Helper()
				if got, err := newClient(options).Repositories(t.Context(), namespace); err != nil || !slices.Equal(got, []skill.Source{s.source("pdf")}) {
					t.Errorf("it lists %v, %v", got, err)
				}
			}
			wantListed(signedIn)
			if !options.PrivateAtFirst {
				if said := warnings.String(); said != "" {
					t.Errorf("it warned: %s", said)
				}
				return
			}
			warnings.wantOne(t, "make it public too")
			s.MakePublic("acme/pdf")
			_, err := newClient(Options{}).Repositories(t.Context(), namespace)
			if private, ok := errors.AsType[*CatalogueError](err); !ok || private.Source != s.source(catalogueRepository) {
				t.Errorf("with a private catalogue, the error is %v", err)
			}
			s.MakePublic("acme/" + catalogueRepository)
			wantListed(Options{})
		})
	}
}

func TestECR(t *testing.T) {
	t.Parallel()
	s := &server{Registry: registrytest.Start(registrytest.Profiles()["ecr"])}
	defer s.Close()
	client := newClient(Options{Credentials: func(string) (Credential, error) {
		return Credential{Username: registrytest.User, Password: registrytest.Password}, nil
	}})
	repository, compat := client.Destination(s.source("pdf")), must(Pack(treeOf("pdf"), PackOptions{Compat: true}))
	err := repository.Push(t.Context(), compat)
	if uncreated, ok := errors.AsType[*UncreatedError](err); !ok || uncreated.Repository != "acme/pdf" {
		t.Errorf("the error is %v", err)
	}
	s.Create("acme/pdf")
	check(t, repository.Push(t.Context(), compat))
	// It lists its repositories, so nobody need create one for the catalogue.
	check(t, client.Catalogue(t.Context(), s.source("pdf").Namespace(), []skill.Source{s.source("pdf")}, Provenance{}))
}

func TestAWrongPasswordIsPresentedOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		options registrytest.Options
		most    int64
	}{{registrytest.Profiles()["nexus"], 1}, {registrytest.Options{Tokens: true}, 2}} {
		s := startServer(t, c.options)
		s.on("/token", always, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			if _, password, _ := request.BasicAuth(); password != expiredPassword {
				next.ServeHTTP(w, request)
				return
			}
			s.WrongPasswords.Add(1)
			registrytest.Fail(w, http.StatusUnauthorized, "UNAUTHORIZED")
		})
		var sources []skill.Source
		for i := range 20 {
			sources = append(sources, s.source(fmt.Sprintf("private-%d", i)))
		}
		repositories := newClient(Options{DockerConfig: writeFile(t, "config.json", s.DockerConfig(expiredPassword))}).OpenAll(sources)
		for _, err := range parallel.Each(repositories, len(repositories), func(repository *Repository) error { return pull(t, repository, "1.0.0") }) {
			if denied, ok := errors.AsType[*DeniedError](err); !ok || denied.SignedIn || denied.Credential == "" {
				t.Errorf("the error is %#v", err)
			}
		}
		if tried := s.WrongPasswords.Load(); tried == 0 || tried > c.most {
			t.Errorf("the password was tried %d times, and may be %d", tried, c.most)
		}
		check(t, pull(t, s.open(s.signedIn), "1.0.0"))
	}
}

func TestOneTokenServesWhateverTheChallengeCallsItsScope(t *testing.T) {
	t.Parallel()
	s := startProfile(t, "artifactory")
	check(t, pull(t, s.open(s.signedIn), "1.0.0"))
	const challenge, token, manifest, layer = 1, 1, 1, 1
	s.wantRequests(t, "", challenge+token+manifest+layer)
}

func TestASecondSpellingOnlyWhereTheFirstIsInvalid(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"nexus": "acme/xn.2.pdf.2.ul6h", "ecr": "acme/xn--pdf--ul6h"} {
		s := startProfile(t, name)
		source := s.source("xn--pdf--ul6h")
		repository := newClient(s.signedIn).Destination(source)
		manifest := publish(t, repository, "1.0.0")
		check(t, pull(t, newClient(s.signedIn).Repository(source), "1.0.0"))
		if !newClient(s.signedIn).Repository(source).ConfirmsTag(t.Context(), "1.0.0", manifest.Digest) {
			t.Errorf("%s does not confirm the tag", name)
		}
		listed := must(newClient(s.signedIn).Repositories(t.Context(), source.Namespace()))
		if !slices.Equal(s.Repositories(), []string{"acme/pdf", want}) || !slices.Equal(listed, []skill.Source{s.source("pdf"), source}) {
			t.Errorf("%s has %q, which are listed as %q", name, s.Repositories(), listed)
		}
	}
}
