package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"skillpkg/internal/parallel"
)

// canAsk reports whether a person can both see a question and answer it.
func (a *app) canAsk() bool {
	stdin, ok := a.Stdin.(*os.File)
	return ok && term.IsTerminal(int(stdin.Fd())) && widthOf(a.Stderr) > 0
}

// ask gives up on an interrupt, which reading the terminal would not.
func (a *app) ask(ctx context.Context, question string, read func() (string, error)) (string, error) {
	a.console.write(a.Stderr, wrap(escape(question), a.console.errWidth)+" ")
	return parallel.Await(ctx, read)
}

func (a *app) askLine(ctx context.Context, question string) (string, error) {
	answer, err := a.ask(ctx, question, func() (string, error) { return bufio.NewReader(a.Stdin).ReadString('\n') })
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimSpace(answer), err
}

func (a *app) confirm(ctx context.Context, question string) bool {
	answer, _ := a.askLine(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// askSecret needs canAsk.
func (a *app) askSecret(ctx context.Context, question string) (string, error) {
	descriptor := int(a.Stdin.(*os.File).Fd())
	state, err := term.GetState(descriptor)
	if err != nil {
		return "", err
	}
	// An interrupt must not leave the echo switched off.
	defer func() { _ = term.Restore(descriptor, state) }()
	defer a.console.write(a.Stderr, "\n")
	return a.ask(ctx, question, func() (string, error) {
		secret, err := term.ReadPassword(descriptor)
		return string(secret), err
	})
}
