package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/review"
	"skillpkg/install"
)

// A summaryFile is where update or push writes Markdown for a pull request, or "".
type summaryFile string

func (f *summaryFile) declare(command *cobra.Command) {
	command.Flags().StringVar((*string)(f), "summary", "", "write what changes to `FILE`, as Markdown for a pull request")
}

// check runs before the update, since a second run would have nothing to tell.
func (f summaryFile) check() error {
	if f == "" {
		return nil
	}
	path := string(f)
	info, err := os.Stat(path)
	switch {
	case path == "-", err == nil && info.IsDir():
		return misuse("--summary takes the path of a file, and %s is none", path)
	case err == nil:
		return nil
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".summary-")
	if err != nil {
		return fmt.Errorf("the summary cannot be written to %s: %w", path, err)
	}
	trial.Close()
	return os.Remove(trial.Name())
}

func (f summaryFile) write(ctx context.Context, project *openProject, plan *install.Plan) error {
	if f == "" {
		return nil
	}
	if err := project.reread(nil); err != nil {
		return err
	}
	summary, err := review.Summarise(ctx, project.View, plan)
	if err != nil {
		return err
	}
	return f.save(summary)
}

func (f summaryFile) save(summary review.Summary) error {
	if f == "" {
		return nil
	}
	// The file is written in place, since it may be a device such as /dev/stdout,
	// which a CI runner reads.
	return os.WriteFile(string(f), []byte(disarm(summary.Markdown(), inText)), 0o666)
}
