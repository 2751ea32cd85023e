package skill

import (
	"net/url"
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

// Each pattern is one that no registry's repository has in practice, since
// https://HOST/PATH otherwise names a registry. Gitea serves a registry on the
// host of its pages, so only a page that shows files is recognised there.
var (
	gitLabPage          = lazy.Pattern(`^(https?://[^/]+/.+?)(?:\.git)?/-/(?:tree|blob)/(.+)$`)
	giteaPage           = lazy.Pattern(`^(https?://[^/]+(?:/[^/]+){2,3}?)/src/(?:branch|tag|commit)/(.+)$`)
	bitbucketPage       = lazy.Pattern(`^(?:https://)?(bitbucket\.org/[^/]+/[^/@]+?)(?:/src(?:/(.+))?)?$`)
	bitbucketServerPage = lazy.Pattern(`^(https?://.+)/projects/([^/]+)/repos/([^/]+)/browse(?:/(.+))?$`)
	azurePage           = lazy.Pattern(`^https?://[^/]+/(?:[^/]+/)*_git/[^/@]+$`)
	gitLabHome          = lazy.Pattern(`^(?:https://)?(gitlab\.com(?:/[\w.][^/@]*){2,})$`)
	// The clone buttons of these two put the account's name before the host.
	accountInAddress = lazy.Pattern(`^((?:git\+)?https://)[^/:@]+@((?:dev\.azure\.com|bitbucket\.org|[\w-]+\.visualstudio\.com)/)`)
)

// forgePage reads the address of a page of GitLab, Gitea, Bitbucket or Azure DevOps.
func forgePage(text string) (page, bool) {
	text, _, _ = strings.Cut(text, "#")
	address, rawQuery, _ := strings.Cut(text, "?")
	address = strings.TrimRight(address, "/")
	query, _ := url.ParseQuery(rawQuery)
	if match := gitLabPage().FindStringSubmatch(address); match != nil {
		return page{repository: match[1] + ".git", rest: match[2]}, true
	}
	if match := bitbucketPage().FindStringSubmatch(address); match != nil {
		return page{repository: "https://" + strings.TrimSuffix(match[1], ".git") + ".git", rest: match[2]}, true
	}
	if match := giteaPage().FindStringSubmatch(address); match != nil {
		return page{repository: match[1] + ".git", rest: match[2]}, true
	}
	if match := bitbucketServerPage().FindStringSubmatch(address); match != nil {
		folder, err := url.PathUnescape(match[4])
		repository := match[1] + "/scm/" + strings.ToLower(match[2]) + "/" + match[3] + ".git"
		return page{repository: repository, ref: query.Get("at"), folder: folder}, err == nil
	}
	if azurePage().MatchString(address) {
		// The version starts with GB for a branch, GT for a tag and GC for a commit.
		version := query.Get("version")
		return page{repository: address, ref: version[min(len("GB"), len(version)):], folder: query.Get("path")}, true
	}
	if match := gitLabHome().FindStringSubmatch(address); match != nil {
		return page{repository: "https://" + strings.TrimSuffix(match[1], ".git") + ".git"}, true
	}
	return page{}, false
}

// cutForgePage is forgePage for a reference, which may end in a range.
func cutForgePage(text string) (found page, wanted string, ok bool) {
	if strings.HasPrefix(text, gitPrefix) || gitHubAddress().MatchString(text) {
		return page{}, "", false
	}
	address, _, _ := strings.Cut(text, "#")
	if at := strings.LastIndex(address, "@"); at > strings.LastIndexAny(address, "/:")+1 {
		address, wanted = address[:at], address[at:]
	}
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
