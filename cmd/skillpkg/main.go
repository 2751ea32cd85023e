// Other installers link skills with junctions on Windows, which Go follows only
// with this setting.
//go:debug winsymlink=0

// Skillpkg is a package manager for Agent Skills. Run "skillpkg help".
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"skillpkg/cmd/skillpkg/internal/cli"
	"skillpkg/internal/atomicfs"
)

// version is set by the linker in a packaged build.
var version string

func main() {
	atomicfs.RelaxUmask()
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt ends the process at once, which a transaction survives.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, cli.Process{
		Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Version: version,
	}))
}
