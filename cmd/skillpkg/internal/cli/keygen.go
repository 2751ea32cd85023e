package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"skillpkg/internal/authoring"
	"skillpkg/internal/confine"
	"skillpkg/internal/environ"
	"skillpkg/internal/git"
	"skillpkg/internal/report"
	"skillpkg/verify"
)

func (a *app) keygenCommand() *cobra.Command {
	var prefix string
	command := &cobra.Command{
		Use: "keygen", Short: "Make a key pair for signing",
		Long: `Writes skillpkg.key and skillpkg.pub in cosign's format, and never replaces
either. The password is ` + passwordVariable + `, which may be empty, or a prompt.
In a git checkout, it makes git ignore the private key.`,
		Example: "  skillpkg keygen",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			password, err := a.newPassword(command.Context())
			if err != nil {
				return err
			}
			private, public, err := verify.GenerateKey([]byte(password))
			if err != nil {
				return err
			}
			if err := a.ignoreKey(command.Context(), prefix+".key"); err != nil {
				return err
			}
			if err := authoring.Create(prefix+".key", private, 0o600); err != nil {
				return err
			}
			if err := authoring.Create(prefix+".pub", public, 0o666); err != nil {
				return errors.Join(err, os.Remove(prefix+".key"))
			}
			err = a.printWritten(prefix+".key", prefix+".pub")
			a.hint(report.Advice("keep " + prefix + ".key out of version control, and give " + prefix + ".pub to those who install"))
			return err
		},
	}
	command.Flags().StringVarP(&prefix, "output", "o", "skillpkg", "write `NAME`.key and NAME.pub")
	return command
}

// ignoreKey comes before the key is written, so that no commit can ever take it.
func (a *app) ignoreKey(ctx context.Context, file string) error {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	key := git.Private{Path: confine.Real(absolute)}
	err = git.Ignore(ctx, a.Environ, key, "")
	// A desktop client may keep its git off PATH. A list beside the key overrules every other.
	if errors.Is(err, git.ErrMissing) {
		err = git.Ignore(ctx, a.Environ, key, filepath.Dir(key.Path))
	}
	if err != nil {
		return report.Wrap(report.Signing, fmt.Errorf("git cannot be made to ignore %s: %w", file, err), report.Pass("write the keys outside the checkout, with", "--output", "FOLDER/NAME"))
	}
	return nil
}

func (a *app) newPassword(ctx context.Context) (string, error) {
	if password, isSet := environ.Lookup(a.Environ, passwordVariable); isSet {
		return password, nil
	}
	if !a.canAsk() {
		return "", report.Failure(report.Signing, "there is no terminal to ask for the key's password", report.Advice("set "+passwordVariable+", which may be empty"))
	}
	password, err := a.askSecret(ctx, "Password for the new key:")
	if err != nil {
		return "", err
	}
	again, err := a.askSecret(ctx, "The same again:")
	if err == nil && again != password {
		err = errors.New("the two passwords differ")
	}
	return password, err
}
