package git

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func TestOutputLimits(t *testing.T) {
	output := &capped{room: 4, strict: true}
	if _, err := output.Write([]byte("1234")); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := output.Write([]byte("5")); !errors.Is(err, bytes.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	complaint := &capped{room: 4}
	if _, err := complaint.Write([]byte("12345")); err != nil || complaint.text.String() != "1234" {
		t.Errorf("kept %q, %v", &complaint.text, err)
	}
}

func TestWaitingForAPasswordIsNoSilence(t *testing.T) {
	heard := &listener{complaints: io.Discard}
	for _, c := range []struct {
		line    string
		waiting bool
	}{{"<= Recv header: HTTP/2 401\n", true}, {"== Info: Connection left intact\n", true}, {"=> Send header: GET /\n", false}} {
		_, _ = heard.Write([]byte(c.line))
		if heard.waiting != c.waiting {
			t.Errorf("after %q, waiting is %v", c.line, heard.waiting)
		}
	}
}
