package migrate

import (
	"cmp"
	"errors"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/git"
	"skillpkg/skill"
)

// trackingKeys are what `gh skill` adds to an installed skill's metadata.
var trackingKeys = []string{
	"github-repo", "github-path", "github-ref", "github-pinned", "github-tree-sha", "github-owner", "github-sha", "local-path",
}

func isTracked(metadata map[string]string) bool {
	return metadata["local-path"] != "" || discovery.IsTracked(metadata)
}

func (p *reader) readTrackingKeys(copies []installedCopy) {
	for _, found := range copies {
		if isTracked(found.metadata) {
			file := found.folder + "/" + skill.MainFile
			p.Files = append(p.Files, file)
			p.add(file, found.name, func(name skill.Name) (Skill, error) { return p.fromTrackingKeys(name, found.metadata) })
		}
	}
}

func (p *reader) fromTrackingKeys(name skill.Name, keys map[string]string) (Skill, error) {
	address := keys["github-repo"]
	switch {
	case keys["local-path"] != "":
		return p.fromFolder(name, keys["local-path"])
	case strings.Contains(address, "://"):
	case keys["github-owner"] != "":
		address = "https://github.com/" + keys["github-owner"] + "/" + address
	default:
		return Skill{}, errors.New("its github-repo is not an address")
	}
	// No commit is recorded, so even a tag that was not pinned is kept: it is
	// all that says which files were installed.
	gitRef := strings.TrimPrefix(strings.TrimPrefix(keys["github-ref"], "refs/heads/"), "refs/tags/")
	converted, err := fromGit(name, address, cmp.Or(keys["github-pinned"], gitRef), cmp.Or(keys["github-path"], string(name)))
	converted.Hash = keys["github-tree-sha"]
	for _, commit := range []string{gitRef, keys["github-sha"]} {
		if git.IsID(commit) {
			converted.Commit = commit
		}
	}
	return converted, err
}
