package skill

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// These tests compare with recorded runs of skills-ref 0.1.0.

func outsideFolder(t *testing.T, variable string) string {
	if os.Getenv(variable) == "" {
		t.Skip(variable + " is not set")
	}
	return os.Getenv(variable)
}

func recordedLines(t *testing.T, name string) []string {
	return strings.Split(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(outsideFolder(t, "SKILLPKG_TEST_DATA"), name))))), "\n")
}

func TestFrontMatterAgainstReference(t *testing.T) {
	// Where the reference has a bug: our verdict, and part of what we print.
	ours := map[string]struct {
		valid bool
		text  string
	}{
		"ctrl": {false, "control character"}, "dashes": {false, `"version"`}, "dashesq": {true, `"a --- b"`}, "gbk": {false, "UTF-8"},
		"indent": {true, `"a"`}, "indent2": {true, `"license"`}, "nested": {true, `"{\"r\":[\"x\"]}"`}, "oneline": {false, "a line of its own"},
	}
	for _, line := range recordedLines(t, "front-matter.jsonl") {
		var c struct {
			ID, Folder, Text string
			Base64           []byte
			Valid            bool   `json:"reference_valid"`
			Properties       string `json:"reference_properties"`
			Differs          string `json:"we_differ"`
		}
		must(0, json.Unmarshal([]byte(line), &c))
		front, problems := Validate(treeOf(c.Text+string(c.Base64)), c.Folder)
		errs, _ := problems.Judge(Strict)
		properties := ""
		if front != nil {
			properties = string(front.Properties())
		}
		if want, listed := ours[c.ID]; c.Differs != "" {
			if !listed || want.valid != (len(errs) == 0) || !strings.Contains(properties+(&InvalidError{errs}).Error(), want.text) {
				t.Errorf("%s: got %v and %s, want: %s", c.ID, errs, properties, c.Differs)
			}
		} else if c.Valid != (len(errs) == 0) || c.Properties != "" && c.Properties != properties {
			t.Errorf("%s: got %v and %s, want %v and %s", c.ID, errs, properties, c.Valid, c.Properties)
		}
	}
}

func TestCorpusAgainstReference(t *testing.T) {
	corpus, rows := outsideFolder(t, "SKILLPKG_TEST_CORPUS"), recordedLines(t, "corpus.tsv")[1:]
	agreed, installable := 0, 0
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		folder := path.Join(fields[0], fields[2])
		_, problems := Validate(treeOf(string(must(os.ReadFile(filepath.Join(corpus, folder, MainFile))))), path.Base(folder))
		if errs, _ := problems.Judge(Strict); (len(errs) == 0) == (fields[3] == "valid") {
			agreed++
		} else {
			t.Errorf("%s is %s to the reference; we say %v", folder, fields[3], errs)
		}
		if errs, _ := problems.Judge(Lenient); len(errs) == 0 {
			installable++
		} else {
			t.Logf("%s is unusable: %v", folder, errs)
		}
	}
	t.Logf("of %d skills, %d get the reference's verdict and %d are usable", len(rows), agreed, installable)
}
