// Package sbom describes a lock in CycloneDX 1.6. The bytes depend on nothing
// but the lock and the licences: there is no time, serial number or tool version.
package sbom

import (
	"bytes"
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	purl "github.com/package-url/packageurl-go"

	"skillpkg/internal/licence"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Project is what a bill of materials describes.
type Project struct {
	Name string
	Lock *lockfile.Lock
	// Direct are the skills that the manifest names.
	Direct   []skill.Name
	Licences map[skill.Name]licence.Licence
}

const projectRef = "project"

func refOf(name skill.Name) string { return "skill:" + string(name) }

// CycloneDX returns the document as JSON.
func CycloneDX(project Project) ([]byte, error) {
	components := []cdx.Component{}
	dependencies := []cdx.Dependency{dependency(projectRef, project.Direct)}
	for _, entry := range project.Lock.Sorted() {
		components = append(components, component(entry, project.Licences[entry.Name]))
		dependencies = append(dependencies, dependency(refOf(entry.Name), required(project.Lock, entry)))
	}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "skillpkg"}}},
		Component: &cdx.Component{BOMRef: projectRef, Type: cdx.ComponentTypeApplication, Name: project.Name},
	}
	bom.Components, bom.Dependencies = &components, &dependencies
	var out bytes.Buffer
	err := cdx.NewBOMEncoder(&out, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false).EncodeVersion(bom, cdx.SpecVersion1_6)
	return out.Bytes(), err
}

func dependency(ref string, names []skill.Name) cdx.Dependency {
	refs := []string{}
	for _, name := range names {
		refs = append(refs, refOf(name))
	}
	slices.Sort(refs)
	refs = slices.Compact(refs)
	return cdx.Dependency{Ref: ref, Dependencies: &refs}
}

// required returns the locked skills that an entry requires.
func required(lock *lockfile.Lock, entry lockfile.Entry) (names []skill.Name) {
	for _, requirement := range entry.Requirements() {
		if _, locked := lock.Skills[requirement.Name]; locked {
			names = append(names, requirement.Name)
		}
	}
	return names
}

func component(entry lockfile.Entry, offered licence.Licence) cdx.Component {
	entry.Source, entry.URL = skill.Source(skill.MaskSecrets(string(entry.Source))), skill.MaskSecrets(entry.URL)
	c := upstream(entry)
	c.Pedigree = pedigree(entry.From)
	if entry.AdaptedTree != "" {
		c.Pedigree = &cdx.Pedigree{Ancestors: &[]cdx.Component{c}}
		c.Name, c.Hashes = string(entry.Name), hashes(string(entry.AdaptedTree))
	}
	if entry.Patch != "" {
		diff := &cdx.Diff{URL: (&url.URL{Path: lockfile.PatchPath(entry.Name)}).String()}
		c.Pedigree.Patches = &[]cdx.Patch{{Type: cdx.PatchTypeUnofficial, Diff: diff}}
	}
	c.BOMRef, c.Licenses, c.Properties = refOf(entry.Name), licences(offered), properties(entry)
	return c
}

// pedigree describes the releases that an artifact was republished from, each within the one before.
func pedigree(from []skill.Upstream) *cdx.Pedigree {
	if len(from) == 0 {
		return nil
	}
	nearest := from[0]
	version, _ := skill.ParseVersion(nearest.Version)
	ancestor := upstream(lockfile.Entry{
		Name: skill.Name(nearest.Name), Source: skill.Source(skill.MaskSecrets(string(nearest.Source))), Path: nearest.Path, Version: version,
		Ref: nearest.Ref, Commit: nearest.Commit, Digest: nearest.Digest, Tree: nearest.Tree,
	})
	ancestor.Pedigree = pedigree(from[1:])
	described := &cdx.Pedigree{Ancestors: &[]cdx.Component{ancestor}}
	if nearest.Patch != "" {
		described.Patches, described.Notes = &[]cdx.Patch{{Type: cdx.PatchTypeUnofficial}}, "Its publisher applied the patch "+nearest.Patch
	}
	return described
}

// upstream describes a skill as its source has it.
func upstream(entry lockfile.Entry) cdx.Component {
	return cdx.Component{
		Type: cdx.ComponentTypeLibrary, Name: entry.UpstreamName(), Version: versionOf(entry),
		PackageURL: packageURL(entry).ToString(), Hashes: hashes(cmp.Or(entry.Digest, string(entry.Tree))),
	}
}

func versionOf(entry lockfile.Entry) string {
	return cmp.Or(entry.Version.String(), entry.Commit, entry.Digest, string(entry.Tree))
}

// hashes returns none for an editable skill, whose content is not locked.
func hashes(digest string) *[]cdx.Hash {
	if !skill.IsDigest(digest) {
		return nil
	}
	return &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: strings.TrimPrefix(digest, "sha256:")}}
}

func packageURL(entry lockfile.Entry) *purl.PackageURL {
	name, version, location := entry.UpstreamName(), entry.Version.String(), entry.Source.Location()
	qualifiers := map[string]string{}
	build := func(kind, namespace, name, version, subpath string) *purl.PackageURL {
		list := slices.DeleteFunc(purl.QualifiersFromMap(qualifiers), func(q purl.Qualifier) bool { return q.Value == "" })
		return purl.NewPackageURL(kind, namespace, name, version, list, subpath)
	}
	switch entry.Source.Kind() {
	case skill.Remote:
		qualifiers["repository_url"] = location
		fallthrough
	case skill.Layout, skill.Local:
		qualifiers["tag"] = cmp.Or(entry.Ref, entry.Version.Tag())
		return build(purl.TypeOCI, "", strings.ToLower(path.Base(location)), entry.Digest, "")
	case skill.Git:
		if found, ok := repositoryAt(location); ok {
			return build(found.kind, found.namespace, found.name, entry.Commit, entry.Path)
		}
		qualifiers["vcs_url"] = string(entry.Source) + "@" + entry.Commit
	case skill.Download:
		qualifiers["download_url"], qualifiers["checksum"] = location, entry.Digest
	case skill.Site:
		// A skill that is listed file by file has no one download.
		if entry.URL != "" {
			qualifiers["download_url"], qualifiers["checksum"] = entry.URL, entry.Digest
		}
		return build(purl.TypeGeneric, "", name, version, "")
	}
	return build(purl.TypeGeneric, "", name, version, entry.Path)
}

// establishedIDs are written as ids, which more tools read than expressions.
// The schema lists the ids that it allows, and a reader's copy may be older than
// ours, so any other is written as an expression of one id.
var establishedIDs = []string{
	"0BSD", "AGPL-3.0", "AGPL-3.0-only", "AGPL-3.0-or-later", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "CC-BY-4.0", "CC-BY-NC-4.0",
	"CC-BY-NC-SA-4.0", "CC-BY-SA-4.0", "CC0-1.0", "EPL-2.0", "GPL-2.0", "GPL-2.0-only", "GPL-2.0-or-later", "GPL-3.0", "GPL-3.0-only",
	"GPL-3.0-or-later", "ISC", "LGPL-2.1-only", "LGPL-2.1-or-later", "LGPL-3.0-only", "LGPL-3.0-or-later", "MIT", "MIT-0", "MPL-2.0", "Unlicense",
}

// licences says "declared" of the author's own statement, and "concluded" of
// what was recognised in a text.
func licences(offered licence.Licence) *cdx.Licenses {
	basis := cdx.LicenseAcknowledgementConcluded
	if offered.Place == licence.FrontMatter || offered.SPDX == "" {
		basis = cdx.LicenseAcknowledgementDeclared
	}
	switch {
	case offered.SPDX == "" && offered.Stated == "":
		return nil
	case offered.SPDX == "":
		return &cdx.Licenses{{License: &cdx.License{Name: offered.Stated, Acknowledgement: basis}}}
	case slices.Contains(establishedIDs, offered.SPDX):
		return &cdx.Licenses{{License: &cdx.License{ID: offered.SPDX, Acknowledgement: basis}}}
	}
	return &cdx.Licenses{{Expression: offered.SPDX, Acknowledgement: &basis}}
}

func properties(entry lockfile.Entry) *[]cdx.Property {
	var list []cdx.Property
	add := func(name, value string) {
		if value != "" {
			list = append(list, cdx.Property{Name: "skillpkg:" + name, Value: value})
		}
	}
	add("source", string(entry.Source))
	add("commit", entry.Commit)
	add("tree", string(entry.InstalledTree()))
	if entry.AdaptedTree != "" {
		add("upstream-tree", string(entry.Tree))
	}
	add("patch", entry.Patch)
	if entry.Collection {
		add("collection", "true")
	}
	if entry.Plugin {
		add("plugin", "true")
	}
	if entry.Editable {
		add("editable", "true")
	}
	add("signer", entry.Signer.String())
	add("signer:key", entry.Signer.Key)
	add("signer:certificate", entry.Signer.Certificate)
	add("signer:issuer", entry.Signer.Issuer)
	add("signer:subject", entry.Signer.Subject)
	add("signer:repository", entry.Signer.Repository)
	return &list
}
