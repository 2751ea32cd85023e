package skill

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"skillpkg/internal/lazy"
)

// A page is what the address of a forge's web page says.
type page struct {
	repository string // the address to clone
	// rest is a ref and a path together, still escaped. Where the address
	// keeps them apart, they are in ref and folder instead.
	rest        string
	ref, folder string
}

// A pageForm is one way in which a forge spells the address of a page.
type pageForm struct {
	// pattern may name the groups rest, ref and folder, as a [page] has them.
	pattern func() *regexp.Regexp
	// repository is the address to clone, with the pattern's groups in it.
	repository string
}

// Each pattern is one that no registry's repository has in practice, since
// https://HOST/PATH otherwise names a registry. Gitea serves a registry on the
// host of its pages, so only a page that shows files is recognised there.
var pageForms = []pageForm{
	// GitLab and Bitbucket.
	{lazy.Pattern(`^(https?://[^/]+/.+?)(?:\.git)?/-/(?:tree|blob)/(?P<rest>.+)$`), "${1}.git"},
	{lazy.Pattern(`^(?:https://)?(gitlab\.com(?:/[\w.][^/@]*?){2,}?)(?:\.git)?$`), "https://${1}.git"},
	{lazy.Pattern(`^(?:https://)?(bitbucket\.org/[^/]+/[^/@]+?)(?:\.git)?(?:/src(?:/(?P<rest>.+))?)?$`), "https://${1}.git"},
	// The directory skills.sh, which lists repositories of GitHub.
	{lazy.Pattern(`^(?:https?://)?(?:www\.)?skills\.sh/([\w-]+/[\w.-]+)(?:/(?P<folder>[^/]+))?$`), gitHubURL + "${1}"},
	// A gist, which may name a revision.
	{lazy.Pattern(`^(?:https://)?(gist\.github\.[^/]+/(?:[\w-]+/)??[0-9a-f]{20,32})(?:\.git|/revisions|/(?P<ref>[0-9a-f]{40}))?$`), "https://${1}.git"},
	// A SKILL.md on GitHub Enterprise.
	{lazy.Pattern(`^(https?://[^/]+/[\w-]+/[\w.-]+)/(?:tree|blob)/(?P<rest>.+/(?:SKILL|skill)\.md)$`), "${1}.git"},
	// Gitea and Forgejo.
	{lazy.Pattern(`^(https?://[^/]+(?:/[^/]+){2,3}?)/src/(?:branch|tag|commit)/(?P<rest>.+)$`), "${1}.git"},
}

// enterpriseForms are the other pages of GitHub Enterprise. Any host may have a folder
// named tree or blob, so they leave out what is plainly a download or a clone's address.
var enterpriseForms = []pageForm{
	{lazy.Pattern(`^(https?://[^/]+/[\w-]+/[\w.-]+)/(?:tree|blob)/(?P<rest>.+)$`), "${1}.git"},
	{lazy.Pattern(`^(https://(?:github\.[^/]+|[\w-]+\.ghe\.com)/[\w-]+/[\w.-]+)$`), "${1}.git"},
}

var (
	// These two keep the ref in the query.
	bitbucketServerPage = lazy.Pattern(`^(https?://.+)/(projects|users)/([^/]+)/repos/([^/]+)/browse(?:/(.+))?$`)
	azurePage           = lazy.Pattern(`^https?://[^/]+/(?:[^/]+/)*_git/[^/@]+$`)
	// The clone buttons of these two put the account's name before the host.
	accountInAddress = lazy.Pattern(`^((?:git\+)?https://)[^/:@]+@((?:dev\.azure\.com|bitbucket\.org|[\w-]+\.visualstudio\.com)/)`)
)

// forgePage reads the address of a page of any forge but github.com.
func forgePage(text string) (page, bool) {
	text, _, _ = strings.Cut(text, "#")
	address, rawQuery, _ := strings.Cut(text, "?")
	address = strings.TrimRight(address, "/")
	query, _ := url.ParseQuery(rawQuery)
	forms := pageForms
	if !downloadAddress().MatchString(address) && !cloneAddress().MatchString(address) {
		forms = slices.Concat(pageForms, enterpriseForms)
	}
	for _, form := range forms {
		if found, ok := form.read(address); ok {
			return found, true
		}
	}
	if match := bitbucketServerPage().FindStringSubmatch(address); match != nil {
		owner := strings.ToLower(match[3])
		if match[2] == "users" {
			owner = "~" + owner
		}
		folder, err := url.PathUnescape(match[5])
		return page{repository: match[1] + "/scm/" + owner + "/" + match[4] + ".git", ref: query.Get("at"), folder: folder}, err == nil
	}
	if azurePage().MatchString(address) {
		// The version starts with GB for a branch, GT for a tag and GC for a commit.
		version := query.Get("version")
		return page{repository: address, ref: version[min(len("GB"), len(version)):], folder: query.Get("path")}, true
	}
	return page{}, false
}

func (f pageForm) read(address string) (page, bool) {
	match := f.pattern().FindStringSubmatchIndex(address)
	if match == nil {
		return page{}, false
	}
	fill := func(template string) string { return string(f.pattern().ExpandString(nil, template, address, match)) }
	folder, err := url.PathUnescape(fill("$folder"))
	return page{repository: fill(f.repository), rest: fill("$rest"), ref: fill("$ref"), folder: folder}, err == nil
}

// cutForgePage is forgePage for a reference, which may end in a range.
func cutForgePage(text string) (found page, wanted string, ok bool) {
	if strings.HasPrefix(text, gitPrefix) || gitHubAddress().MatchString(text) {
		return page{}, "", false
	}
	address, _, _ := strings.Cut(text, "#")
	address, wanted = cutRange(address)
	found, ok = forgePage(address)
	return found, wanted, ok
}

func isForgePage(text string) bool {
	_, _, ok := cutForgePage(text)
	return ok
}

// parseForgePage reads a page's address as the git reference that it stands for.
func (r *Ref) parseForgePage(text string) error {
	found, wanted, _ := cutForgePage(text)
	rest, err := unescape(found.rest)
	if err != nil {
		return err
	}
	options := "page=" + escape(pageFolder(rest)) + "&ref=" + escape(found.ref) + "&skill=" + escape(pageFolder(found.folder))
	// A browser adds fragments such as "#L3", which are no options.
	if _, fragment, _ := strings.Cut(text, "#"); strings.Contains(fragment, "=") {
		options += "&" + fragment
	}
	return r.parseGit(found.repository + wanted + "#" + options)
}

// pageFolder returns the folder that a page shows, or that holds the SKILL.md that it shows.
func pageFolder(shown string) string {
	return withoutMainFile(strings.Trim(shown, "/"))
}
