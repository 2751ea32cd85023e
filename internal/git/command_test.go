package git

import (
	"bytes"
	"errors"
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
