package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/nearest"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const rootHelp = `skillpkg installs Agent Skills from git, sites, OCI registries and folders. It
pins them in a lock, and checks and scans each one before it is written.`

// The examples work on a machine where nothing has been set up.
const rootExample = `  skillpkg search pdf --public              # find a skill
  skillpkg install anthropics/skills        # choose among a repository's skills
  skillpkg install anthropics/skills@pdf    # or name one
  skillpkg update                           # see what each can newly do
  skillpkg install --locked                 # in CI: the same bytes, or fail`

const rootFooter = `Exit codes: 0 success, 1 failure, 2 misuse, 3 refused by trust, integrity,
scan or policy, 130 interrupted. Scripts should read --json: the text for
people changes between releases.

"skillpkg help COMMAND" explains a command.`

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "skillpkg", Short: "A package manager for Agent Skills", Long: rootHelp, Example: rootExample,
		Version: a.version(), SilenceErrors: true, SilenceUsage: true, DisableAutoGenTag: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	// Cobra's own guesses come inside its message, where they cannot be a hint.
	root.DisableSuggestions = true
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetUsageFunc(printUsage)
	a.globalFlags(root)

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(a.prepared(command))
		}
	}
	group("Install", a.installCommand(), a.updateCommand(), a.removeCommand(), a.undoCommand(), a.lockCommand(), a.initCommand(), a.migrateCommand())
	group("Adapt", a.patchCommand(), a.keepCommand(), a.disableCommand(), a.enableCommand())
	group("Look", a.listCommand(), a.outdatedCommand(), a.whyCommand(), a.infoCommand(), a.searchCommand(), a.diffCommand())
	group("Check", a.trustCommand(), a.verifyCommand(), a.auditCommand(), a.doctorCommand(), a.sbomCommand())
	group("Use", a.showCommand(), a.runCommand(), a.toPromptCommand(), a.exportCommand())
	group("Write", a.newCommand(), a.validateCommand(), a.scanCommand(), a.readPropertiesCommand())
	group("Publish", a.pushCommand(), a.keygenCommand(), a.signCommand(), a.yankCommand(), a.deprecateCommand(), a.copyCommand())
	group("Set up", a.registryCommand(), a.loginCommand(), a.logoutCommand(), a.agentsCommand(), a.cacheCommand(), a.completionCommand(), a.versionCommand())
	root.SetHelpCommand(&cobra.Command{
		Use: "help [COMMAND]", Hidden: true, ValidArgsFunction: completeCommands,
		RunE: func(_ *cobra.Command, args []string) error {
			command, _, err := root.Find(args)
			if err != nil {
				return err
			}
			command.InitDefaultHelpFlag()
			return command.Help()
		},
	})
	return root
}

func (a *app) globalFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVarP(&a.workDir, "directory", "C", "", "run as if started in `DIR`")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&a.console.quiet, "quiet", "q", false, "print only errors and the data asked for")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "print each request, and lists in full")
	flags.BoolVar(&a.options.Offline, "offline", false, "use only the cache and this machine's files")
	flags.BoolVar(&a.options.PlainHTTP, "plain-http", false, "reach registries without TLS")
	flags.StringVar(&a.options.CAFile, "ca-file", "", "also trust the TLS certificates in `FILE`")
	flags.DurationVar(&a.options.Timeout, "timeout", 0, "give up on a connection that is silent for this `TIME` (default 30s)")
	flags.StringVar(&a.options.TrustedRoot, "trusted-root", "", "the trusted root `FILE` of a private Sigstore")
	flags.StringVar(&a.options.Policy, "policy", "", "also hold to the organisation's policy in `FILE`")
	_ = root.MarkPersistentFlagDirname("directory")
}

// prepared marks the point after which an error is no longer a misuse.
func (a *app) prepared(command *cobra.Command) *cobra.Command {
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if a.options.Timeout < 0 {
			return misuse("--timeout cannot be negative")
		}
		if err := errors.Join(checkNoneEmpty(command), checkNoSecret(command, a.Args), a.enterWorkDir()); err != nil {
			return err
		}
		a.started, a.command = true, command
		return run(command, args)
	}
	return command
}

// checkNoSecret refuses a secret in any address on the command line. The words
// of run are a script's, and remove is how a stored address is got rid of.
func checkNoSecret(command *cobra.Command, words []string) error {
	if command.Name() == "run" || command.Name() == "remove" {
		return nil
	}
	for _, word := range words {
		isProse := len(strings.Fields(word)) > 1
		if err := skill.CheckAddress(word); err != nil && !isProse {
			return usageError{err}
		}
	}
	return nil
}

// withNearestCommand guesses which command a word that is none meant.
func withNearestCommand(err error, failed *cobra.Command, args []string) error {
	if failed.HasParent() {
		return err
	}
	var known []string
	for _, command := range failed.Commands() {
		known = append(append(known, command.Name()), command.Aliases...)
	}
	for _, arg := range args {
		near := nearest.To(arg, known)
		if command, isForeign := foreignCommands[arg]; isForeign {
			near = []string{command}
		}
		if len(near) > 0 && !strings.HasPrefix(arg, "-") {
			return report.Wrap(report.Usage, err, report.Run[string](didYouMean(near[:1]), "help").Then(" lists the commands"))
		}
	}
	return err
}

// foreignCommands are what other package managers call ours.
var foreignCommands = map[string]string{"find": "search", "check": "outdated", "sync": "install", "i": "install", "get": "install"}
