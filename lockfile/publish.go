package lockfile

import (
	"errors"

	"skillpkg/skill"
)

// Publish is the table [publish]: what a push does where no flag says otherwise.
// Its paths start at the manifest's folder.
type Publish struct {
	// Registry is a namespace or its name.
	Registry string   `toml:"registry"`
	Paths    []string `toml:"paths"`
	Bump     string   `toml:"bump"`
	Keyless  bool     `toml:"keyless"`
	// Key is a file or a KMS address.
	Key  string         `toml:"key"`
	Sets map[string]Set `toml:"sets"`
}

// A Set is a collection to publish.
type Set struct {
	Skills      []skill.Name `toml:"skills"`
	Description string       `toml:"description"`
}

func (r *manifestReader) publish(table Publish) Publish {
	if _, err := (skill.Version{}).Bump(table.Bump); err != nil && table.Bump != "" {
		r.check(errors.New("bump is patch, minor or major"), "publish", "bump")
	}
	if table.Keyless && table.Key != "" {
		r.check(errors.New("choose either key or keyless"), "publish", "key")
	}
	for name, set := range table.Sets {
		_, err := skill.ParseName(name)
		if err == nil && len(set.Skills) == 0 {
			err = errors.New(`a set lists its members, as skills = ["pdf", "ocr"]`)
		}
		r.check(err, "publish", "sets", name)
	}
	return table
}
