package registry

import (
	"net/http"
	"testing"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

func TestWhatAStatusSays(t *testing.T) {
	t.Parallel()
	status := goldenStatus()
	for version, want := range map[string]struct {
		yanked     bool
		deprecated string
	}{"1.0.0": {false, ""}, "1.1.0": {true, "use forms"}, "1.2.0": {false, "use forms"}} {
		_, yanked := status.IsYanked(versionOf(version))
		if reason, deprecated := status.IsDeprecated(versionOf(version)); yanked != want.yanked || !deprecated || reason != want.deprecated {
			t.Errorf("%s is yanked: %v, and deprecated: %v, %q", version, yanked, deprecated, reason)
		}
	}
	for _, c := range []struct {
		stated, found skill.Source
		want          bool
	}{
		{"a.test/acme/pdf", "a.test/acme/pdf", true}, {"a.test/acme/pdf", "b.test/acme/pdf", false}, {"a.test/acme/pdf", "oci:vendor/pdf", false},
		{"oci:out/pdf", "oci:vendor/pdf", true}, {"oci:out/pdf", "oci:out/ocr", false},
	} {
		if (Status{Repository: c.stated}).Describes(c.found) != c.want {
			t.Errorf("that %s describes %s is not %v", c.stated, c.found, c.want)
		}
	}
}

func TestAStatusThatCannotBeReadIsNotAnAbsentOne(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	repository := s.destination("pdf")
	if statuses := must(repository.Statuses(t.Context(), must(repository.Tags(t.Context())))); len(statuses) > 0 {
		t.Fatalf("a new repository has the statuses %v", statuses)
	}
	for _, layer := range []part{configPart(statusType, `{"version":2}`), configPart(statusType, `{`), configPart(tarType, `{"version":1}`)} {
		check(t, repository.Tag(t.Context(), putImage(t, repository, emptyConfig(), layer), statusTag))
		if statuses := must(repository.Statuses(t.Context(), Tags{statusTag})); len(statuses) != 1 || !statuses[0].Unreadable {
			t.Errorf("%s is read as %+v", layer.data, statuses)
		}
	}
	s.on(statusTag, always, failWith(http.StatusInternalServerError, "UNKNOWN"))
	_, err := repository.Statuses(t.Context(), Tags{statusTag})
	wantFailure(t, err, "500")
}
