package retryafter

import (
	"net/http"
	"testing"
	"time"
)

func TestIn(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]struct {
		wait  time.Duration
		asked bool
	}{
		"7":                             {7 * time.Second, true},
		"Tue, 01 Jan 2030 00:00:09 GMT": {9 * time.Second, true},
		"Mon, 31 Dec 2029 00:00:00 GMT": {0, true},
		"soon":                          {},
		"":                              {},
	} {
		if wait, asked := In(http.Header{"Retry-After": {text}}, now); wait != want.wait || asked != want.asked {
			t.Errorf("%q gives %v, %v", text, wait, asked)
		}
	}
}
