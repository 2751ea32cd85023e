package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/agent"
	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

func (a *app) exportCommand() *cobra.Command {
	var output string
	var force bool
	command := &cobra.Command{
		Use: "export NAME...", Short: "Write locked skills as a zip for a host's upload page",
		Long: `Writes the locked files of skills, without local edits, as a zip that AstrBot
and QwenPaw accept. The same skills always give the same bytes. The file is
NAME.zip, or skills.zip for several.`,
		Example: `  skillpkg export pdf
  skillpkg export pdf ocr -o office.zip`,
		Args: takes(1, unlimited), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *install.Project, args []string) error {
			names, err := parseNames(args)
			if err != nil {
				return err
			}
			archive, err := a.zipOf(ctx, project, names)
			if err != nil {
				return err
			}
			if output == "-" {
				a.console.write(a.Stdout, string(archive))
				return nil
			}
			usual := "skills.zip"
			if len(names) == 1 {
				usual = string(names[0]) + ".zip"
			}
			if output = cmp.Or(output, usual); len(names) == 1 && filepath.Base(output) != usual {
				a.console.warn("AstrBot names a single skill after the uploaded file, so upload it as " + usual)
			}
			if existing, err := os.ReadFile(output); !force && !errors.Is(err, fs.ErrNotExist) && !bytes.Equal(existing, archive) {
				return hintedError{fmt.Errorf("%s exists already, with other content", output), "name another file with -o, or pass --force to replace it"}
			}
			if err := atomicfs.WriteFile(output, archive, 0o666); err != nil {
				return err
			}
			return a.printWritten(output)
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write the zip to `FILE`, or with - to standard output")
	command.Flags().BoolVar(&force, "force", false, "replace that file if it exists")
	a.globalFlag(command)
	return command
}

func (a *app) zipOf(ctx context.Context, project *install.Project, names []skill.Name) (_ []byte, err error) {
	trees := map[skill.Name]*skill.Tree{}
	for _, name := range names {
		if trees[name], err = project.Tree(ctx, name); err != nil {
			return nil, err
		}
		file, _ := trees[name].File(skill.MainFile)
		if err := agent.CheckUpload(file.Data); err != nil {
			a.console.warn(fmt.Sprintf("%s: QwenPaw will refuse the zip, and AstrBot read no description, because %v", name, err))
		}
	}
	var archive bytes.Buffer
	err = skill.WriteZip(&archive, trees)
	return archive.Bytes(), err
}

type writtenJSON struct {
	Files []string `json:"files"`
}

func (a *app) printWritten(paths ...string) error {
	if a.json {
		return printJSON(a.console, writtenJSON{paths})
	}
	for _, path := range paths {
		a.console.summaryf("wrote %s", path)
	}
	return nil
}
