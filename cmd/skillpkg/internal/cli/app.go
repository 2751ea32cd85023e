// Package cli is the skillpkg command. Each subcommand parses its flags, makes
// one library call and prints; hints.go makes a note of every failure.
package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/install"
	"skillpkg/install/query"
	"skillpkg/internal/environ"
	"skillpkg/internal/git/remote"
)

// A Process is all that the command takes from the outside.
type Process struct {
	Args, Environ  []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Version is empty unless the build was packaged.
	Version string
}

// An app is one run of the command.
type app struct {
	Process
	console *console

	// These are filled by flags.
	options       install.Options
	workDir       string
	json, verbose bool
	// yes answers the questions of convenience, and never one of consent.
	yes bool

	// started is set once the command line has been understood.
	started bool
	// command is the one that is running.
	command *cobra.Command
	opened  []*openProject
	// watches is set by install --watch, which reports each failure and goes on.
	watches bool
	// couldGoOn is set once a request is made that --keep-going could help.
	couldGoOn bool

	notesFile string
	mu        sync.Mutex
	told      told
	// result is a JSON object that waits for the notes.
	result string
}

// An openProject is a project to change, with a view of it as it was opened.
type openProject struct {
	*install.Project
	*query.View
}

// reread shows what a change has left. Err is the change's, and is passed on.
func (p *openProject) reread(err error) error {
	if err != nil {
		return err
	}
	view, err := p.Project.View()
	if err == nil {
		p.View.Close()
		p.View = view
	}
	return err
}

// Run carries out a command line, and returns the exit code.
func Run(ctx context.Context, process Process) int {
	a := newApp(process)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, process.Args...))
	if len(process.Args) > 0 && strings.HasPrefix(process.Args[0], cobra.ShellCompRequestCmd) {
		completeFlags(root)
	}
	// However many calls a command makes, it connects and signs in to each repository once.
	var conversations remote.Pool
	defer conversations.Close()
	command, err := root.ExecuteContextC(conversations.Share(ctx))
	a.hintAtMoves(conversations.Moves())
	a.close()
	if err != nil && !a.started {
		// The flags may have been read only in part.
		a.command, a.json = command, slices.Contains(process.Args, "--json")
		err = withNearestCommand(usageError{err}, command, process.Args)
	}
	code := a.finish(ctx, err)
	if code == 0 && a.console.writeErr != nil {
		return a.finish(ctx, a.console.writeErr)
	}
	return code
}

// Commands returns the tree of commands, from which the reference is generated.
func Commands() *cobra.Command { return newApp(Process{}).rootCommand() }

func newApp(process Process) *app {
	a := &app{Process: process}
	a.console = newConsole(process.Stdout, process.Stderr, a.getenv)
	if file := a.getenv(notesVariable); file != "" {
		// This comes before -C moves the working directory.
		a.notesFile, _ = filepath.Abs(file)
	}
	return a
}

func (a *app) close() {
	a.console.endProgress()
	for _, project := range a.opened {
		project.View.Close()
	}
	a.opened = nil
}

func (a *app) getenv(key string) string { return environ.Get(a.Environ, key) }

// enterWorkDir honours -C as git does, so that every relative path follows it.
func (a *app) enterWorkDir() error {
	if a.workDir == "" {
		return nil
	}
	return os.Chdir(a.workDir)
}

// open opens the project that the flags describe, after any change to them.
func (a *app) open(changes ...func(*install.Options)) (*openProject, error) {
	options := a.options
	options.Environ, options.Interactive = a.Environ, a.canAsk()
	options.Warn, options.Progress = a.warnOf, a.console.progress
	if a.verbose {
		options.Log = a.console.note
	}
	for _, change := range changes {
		change(&options)
	}
	project, err := install.Open(options)
	if err != nil {
		return nil, err
	}
	view, err := project.View()
	if err != nil {
		return nil, err
	}
	opened := &openProject{project, view}
	a.opened = append(a.opened, opened)
	return opened, nil
}

// openOwn opens the user's own manifest, as -g does.
func (a *app) openOwn() (*openProject, error) {
	return a.open(func(options *install.Options) { options.Global = true })
}

// openAtTop opens a project again, so that typed paths start at its manifest's folder.
func (a *app) openAtTop(project *openProject) (*openProject, error) {
	return a.open(func(options *install.Options) { options.Dir = project.Dir })
}

// inProject makes a command's body of a function that needs the project.
func (a *app) inProject(run func(ctx context.Context, project *openProject, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		project, err := a.open()
		if err != nil {
			return err
		}
		return a.withNearestName(run(command.Context(), project, args), project)
	}
}

func (a *app) inventory(project *openProject) (*inventory.Inventory, error) {
	user, err := a.openOwn()
	if err != nil {
		return nil, err
	}
	return &inventory.Inventory{Project: project.View, User: user.View}, nil
}
