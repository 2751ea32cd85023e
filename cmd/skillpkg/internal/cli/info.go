package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"skillpkg/install/query"
	"skillpkg/internal/licence"
	"skillpkg/internal/needs"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

func (a *app) infoCommand() *cobra.Command {
	var pick picker
	command := &cobra.Command{
		Use: "info REF", Short: "Describe a skill without installing it",
		Long: `Fetches the newest release that a reference allows, and shows its description,
licence, upstream commit, versions, signer, requirements and what it can do.`,
		Example: `  skillpkg info ghcr.io/acme/skills/pdf@^1
  skillpkg info github:acme/skills --skill pdf`,
		Args: takes(1, 1), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			project = a.holderOf(project, args[0])
			args, err := a.spelledOut(ctx, project, pick.fromMarket(project, args))
			if err != nil {
				return err
			}
			refs, err := pick.refs(args)
			if err != nil {
				return err
			}
			releases, err := a.inspect(ctx, project, refs, pick.all)
			if err != nil {
				return a.withFolderHint(err, args)
			}
			infos := make([]info, len(releases))
			for i, release := range releases {
				infos[i], err = infoOf(release)
				if err != nil {
					return err
				}
				infos[i].Dates = project.Dates(ctx, release)
				if !a.json {
					a.printInfo(infos[i])
				}
			}
			switch {
			case !a.json:
				return nil
			case pick.all || len(refs) > 1:
				return printArray(a.console, infos)
			}
			return printObject(a, infos[0])
		}),
	}
	a.globalFlag(command)
	a.registryFlag(command)
	pick.declare(command)
	return command
}

func (a *app) inspect(ctx context.Context, project *openProject, refs []skill.Ref, all bool) (releases []*query.Release, _ error) {
	a.console.progress("Fetching", 0, 0)
	for _, ref := range refs {
		more, err := project.Inspect(ctx, ref, all)
		if err != nil {
			return nil, err
		}
		releases = append(releases, more...)
	}
	return releases, nil
}

type info struct {
	lockfile.Entry
	Description string          `json:"description"`
	Versions    []skill.Version `json:"versions"`
	// Dates say when each version was signed.
	Dates      map[skill.Version]time.Time `json:"dates,omitempty"`
	Yanked     map[string]string           `json:"yanked,omitempty"`
	Deprecated map[string]string           `json:"deprecated,omitempty"`
	Signatures []string                    `json:"signatures"`
	License    licence.Licence             `json:"license,omitzero"`
	// Upstream and UpstreamCommit are where an artifact says that it was packed from.
	Upstream       string `json:"upstream,omitempty"`
	UpstreamCommit string `json:"upstream_commit,omitempty"`
	// UpstreamPatch is the text of its publisher's patch to the first of From.
	UpstreamPatch string `json:"upstream_patch,omitempty"`
	// Refusal is empty if the trust rules would let it in.
	Refusal string `json:"refusal,omitempty"`
	// These are a plugin's: its skills' folders, what it has beside them, and what it starts by itself.
	Skills []string      `json:"skills,omitempty"`
	Parts  []string      `json:"parts,omitempty"`
	Starts []plugin.Hook `json:"starts,omitempty"`
	Needs  []needs.Need  `json:"needs,omitempty"`
	scan.Report

	release *query.Release
}

func infoOf(release *query.Release) (info, error) {
	described := info{
		Entry: withDigest(release.Entry), Description: release.Description, Versions: append([]skill.Version{}, release.Versions...),
		Yanked: release.Status.Yanked, Deprecated: release.Status.Deprecated, Signatures: report.Strings(release.Signatures), release: release,
		Upstream: release.Provenance.Source, UpstreamCommit: release.Provenance.Revision, UpstreamPatch: release.Provenance.Patch, Needs: release.Needs,
	}
	if release.Refusal != nil {
		described.Refusal = release.Refusal.Error()
	}
	if release.Files != nil {
		described.Report = scan.Files(release.Files.Files())
		signature, _ := release.Files.File(verify.FilesSignature)
		if verify.IsFilesSignature(signature.Data) && !release.Source.IsOCI() {
			described.Signatures = append(described.Signatures, filesSignatureOf(release))
		}
	}
	if release.Plugin {
		files := release.Files.Files()
		described.Skills, described.Parts, described.Starts = plugin.SkillFolders(files), plugin.PartsOf(files), plugin.HooksOf(files).List
	}
	described.Findings = append([]scan.Finding{}, described.Findings...)
	var err error
	described.License, err = release.License()
	return described, err
}

func filesSignatureOf(release *query.Release) string {
	switch {
	case release.Signer != lockfile.Signer{}:
		return "a " + verify.FilesSignature + " by " + release.Signer.String()
	case release.Refusal != nil:
		return "with a " + verify.FilesSignature + " that does not count"
	}
	return "with a " + verify.FilesSignature + ", which no trust rule checks"
}

func (a *app) printInfo(i info) {
	c, status := a.console, i.release.Status
	c.printf("%s %s", i.Name, i.Label())
	c.field("description", i.Description)
	if i.Plugin {
		c.field("plugin", query.ListedPlugin{Skills: len(i.Skills), Parts: i.Parts}.Holds())
	}
	for _, hook := range i.Starts {
		c.field("starts", hook.String())
	}
	if !i.Collection {
		c.field("license", i.License.String())
	}
	c.field("source", string(i.Source))
	c.field("commit", i.Commit)
	c.field("download", i.URL)
	for _, from := range i.From {
		c.field("upstream", from.String())
	}
	if len(i.From) == 0 {
		c.field("upstream", strings.TrimSpace(i.Upstream+" "+i.UpstreamCommit))
	}
	if digest := i.release.Digest; digest != "" && c.outWidth > 0 && !a.verbose {
		c.field("digest", shorten(digest, len("sha256:")+32))
	} else {
		c.field("digest", digest)
	}
	versions := report.Strings(i.Versions)
	for at, version := range i.Versions {
		if _, yanked := status.IsYanked(version); yanked {
			versions[at] += " (yanked)"
		}
		if date, isDated := i.Dates[version]; isDated {
			versions[at] += " (" + date.Format(time.DateOnly) + ")"
		}
	}
	c.field("versions", a.listed(versions))
	if reason, yanked := status.IsYanked(i.Version); yanked {
		c.field("yanked", cmp.Or(reason, "yes"))
	}
	if reason, deprecated := status.IsDeprecated(i.Version); deprecated {
		c.field("deprecated", cmp.Or(reason, "yes"))
	}
	if i.Signer != (lockfile.Signer{}) {
		c.field("signed by", i.Signer.String()+", whom the trust rules accept")
	} else {
		c.field("signed", cmp.Or(strings.Join(i.Signatures, "; "), "no"))
	}
	if refusal, _, _ := strings.Cut(i.Refusal, "\n"); refusal != "" {
		c.field("not trusted", strings.Replace(refusal, string(i.Source), "it", 1))
	}
	c.field("requires", strings.Join(i.Requires, ", "))
	c.field("needs", a.listed(report.Strings(i.Needs)))
	a.printCapabilities("", i.Capabilities)
	a.printFindings(i.Findings)
}

func (a *app) printFindings(findings []scan.Finding) {
	for _, finding := range findings {
		a.console.field("scan: "+string(finding.Verdict), finding.String())
		for _, line := range finding.Evidence() {
			a.console.field("", line)
		}
	}
}
