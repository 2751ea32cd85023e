package source

import "testing"

func TestShortTags(t *testing.T) {
	tags := map[string]string{
		"v0.5": "a", "0.6": "b", "v2": "c", "pdf-v3.1": "d",
		// An alias, a version that also has a full tag, and what is no version.
		"v1": "e", "v1.4.2": "e", "v0.7": "f", "v0.7.0": "g", "2024.10": "h", "7": "i", "v20240101": "j",
	}
	plain, own := Releases(tags, "pdf")
	var got []string
	for _, release := range append(plain, own...) {
		got = append(got, release.Tag)
	}
	wantList(t, got, "v2", "v1.4.2", "v0.7.0", "0.6", "v0.5", "pdf-v3.1")
}
