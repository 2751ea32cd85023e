package skill

import "strings"

// An Upstream is the release that a published skill was made from. It is its
// publisher's word, and is signed with the artifact.
type Upstream struct {
	// Name is the skill's there. Source is empty for one on the publisher's machine.
	Name    string `json:"name"`
	Source  Source `json:"source,omitempty"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
	Ref     string `json:"ref,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Tree    Sum    `json:"tree,omitempty"`
	// Patch is the digest of the publisher's patch to it.
	Patch string `json:"patch,omitempty"`
}

// String describes it for a person.
func (u Upstream) String() string {
	text := strings.Join(strings.Fields(string(u.Source)+" "+u.Path+" "+u.Version+" "+u.Commit+u.Digest), " ")
	if u.Patch != "" {
		return text + ", patched"
	}
	return text
}
