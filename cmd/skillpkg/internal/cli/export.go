package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/agent"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/licence"
	"skillpkg/internal/report"
	"skillpkg/internal/site"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// An exporter is one run of export.
type exporter struct {
	*app
	output, siteDir string
	force           bool
}

func (a *app) exportCommand() *cobra.Command {
	e := &exporter{app: a}
	command := &cobra.Command{
		Use: "export [NAME...]", Short: "Write locked skills as a zip to upload, or as a web site",
		Long: `Writes the locked files of skills as a zip that AstrBot and QwenPaw accept. The
file is NAME.zip, or skills.zip for several. Renames and patches are included;
local edits and kept files never are. The same skills give the same bytes.

With --site it writes a static site instead, from which skillpkg and
"npx skills" install. That holds the named skills and what they require, or else
every enabled skill of the lock.`,
		Example: `  skillpkg export pdf
  skillpkg export pdf ocr -o office.zip
  skillpkg export --site public`,
		ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			names, err := parseNames(args)
			switch {
			case err != nil:
				return err
			case e.siteDir != "" && e.output != "":
				return misuse("choose either --output or --site")
			case e.siteDir != "":
				return e.writeSite(ctx, project, names)
			case len(names) == 0:
				return misuse("name the skills to export, or pass --site DIR for all of them")
			}
			return e.writeZip(ctx, project, names)
		}),
	}
	command.Flags().StringVarP(&e.output, "output", "o", "", "write the zip to `FILE`, or with - to standard output")
	command.Flags().StringVar(&e.siteDir, "site", "", "write a static site with a well-known index into `DIR`")
	command.Flags().BoolVar(&e.force, "force", false, "replace that file, or an index that skillpkg did not write")
	a.globalFlag(command)
	return command
}

// trees never reads a skills directory, which is why no kept file can get out.
func (e *exporter) trees(ctx context.Context, project *openProject, names []skill.Name) (map[skill.Name]*skill.Tree, error) {
	var yanks []error
	for _, name := range names {
		if entry, locked := project.Locked().Skills[name]; locked {
			project.Expect(entry)
		}
		for _, note := range project.Recalled(ctx, project.Locked().Skills[name]) {
			if note.Kind == report.Yanked {
				yanks = append(yanks, &note)
			}
		}
	}
	if len(yanks) > 0 {
		return nil, errors.Join(yanks...)
	}
	trees := map[skill.Name]*skill.Tree{}
	for _, name := range names {
		tree, err := project.Tree(ctx, name)
		if err != nil {
			return nil, err
		}
		notes, err := project.CheckFolder(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, note := range notes {
			e.warn(report.Warning(report.Source, name, note))
		}
		trees[name] = e.withLicence(ctx, project, name, tree)
		if e.siteDir != "" {
			continue
		}
		if err := skill.CheckZipSize(trees); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// withLicence leaves a signed skill alone, since its signature would not cover a further file.
func (e *exporter) withLicence(ctx context.Context, project *openProject, name skill.Name, tree *skill.Tree) *skill.Tree {
	if _, signed := tree.File(verify.FilesSignature); signed {
		return tree
	}
	carried, err := licence.Carried(tree, func() ([]skill.File, error) { return project.LicencesAbove(ctx, project.Locked().Skills[name]) })
	if err != nil {
		e.warn(report.Warning(report.Source, name, "it goes without its repository's licence, which cannot be read: "+err.Error()))
		return tree
	}
	return carried
}

func (e *exporter) writeZip(ctx context.Context, project *openProject, names []skill.Name) error {
	archive, err := e.zipOf(ctx, project, names)
	if err != nil {
		return err
	}
	if e.output == "-" {
		e.console.writeExact(e.Stdout, string(archive))
		return nil
	}
	usual := "skills.zip"
	if len(names) == 1 {
		usual = string(names[0]) + ".zip"
	}
	output := cmp.Or(e.output, usual)
	if len(names) == 1 && filepath.Base(output) != usual {
		e.warn(report.Warning(report.Host, "", "AstrBot names a single skill after the uploaded file, so upload it as "+usual))
	}
	existing, err := os.ReadFile(output)
	taken := !errors.Is(err, fs.ErrNotExist) && !bytes.Equal(existing, archive)
	if taken && !e.force {
		return report.Failure(report.Exists, output+" exists already, with other content", report.Pass("name another file with -o, or", "--force").Then(" to replace it"))
	}
	if err := atomicfs.WriteFile(output, archive, 0o666); err != nil {
		return err
	}
	return e.printWritten(output)
}

func (e *exporter) zipOf(ctx context.Context, project *openProject, names []skill.Name) ([]byte, error) {
	trees, err := e.trees(ctx, project, names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		file, isSkill := trees[name].File(skill.MainFile)
		if !isSkill {
			continue
		}
		for _, warning := range agent.UploadWarnings(name, file.Data) {
			e.warn(warning)
		}
	}
	var archive bytes.Buffer
	err = skill.WriteZip(&archive, trees)
	return archive.Bytes(), err
}

func (e *exporter) writeSite(ctx context.Context, project *openProject, names []skill.Name) error {
	lock, err := project.CheckLock(ctx)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		names = enabledSkills(project.Shared().Choices(lock), lock)
	}
	names = withRequired(lock, names)
	if len(names) == 0 {
		return errors.New("the lock has no enabled skill to export")
	}
	if at := slices.IndexFunc(names, func(name skill.Name) bool { return lock.Skills[name].Plugin }); at >= 0 {
		return report.Failure(report.Source, string(names[at])+" is a plugin, and a site's index lists only skills", report.Advice("publish it to a registry, with push --plugin"))
	}
	trees, err := e.trees(ctx, project, names)
	if err != nil {
		return err
	}
	export, err := site.NewExport(trees)
	if err != nil {
		return err
	}
	for _, name := range export.Oversized {
		e.warn(report.Warning(report.Host, name, "`npx skills` will pass it over, since it has more than 1,000 files or 50 MiB"))
	}
	for _, name := range names {
		_, signed := trees[name].File(verify.FilesSignature)
		if signed && lock.Skills[name].AdaptedTree != "" {
			e.warn(report.Warning(report.Adapted, name, "it is renamed or patched, so its "+verify.FilesSignature+" no longer fits its files"))
		}
	}
	paths, err := export.Write(e.siteDir, e.force)
	if err != nil {
		return err
	}
	return e.printWritten(paths...)
}

// enabledSkills goes by the manifest alone, so that one person's choices do not
// change a team's site.
func enabledSkills(optionsOf func(skill.Name) lockfile.Options, lock *lockfile.Lock) (names []skill.Name) {
	for _, entry := range lock.Sorted() {
		if !entry.Collection && !entry.Plugin && !optionsOf(entry.Name).Disabled() {
			names = append(names, entry.Name)
		}
	}
	return names
}

// withRequired adds what the skills require, and puts a collection's members in its place.
func withRequired(lock *lockfile.Lock, names []skill.Name) []skill.Name {
	reached := lock.Required(names...)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(reached)), func(name skill.Name) bool { return lock.Skills[name].Collection })
}

type writtenJSON struct {
	Files []string `json:"files"`
}

func (a *app) printWritten(paths ...string) error {
	if a.json {
		return printObject(a, writtenJSON{paths})
	}
	for _, path := range paths {
		a.console.summaryf("wrote %s", path)
	}
	return nil
}
