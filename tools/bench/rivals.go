package main

import (
	"cmp"
	"errors"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
)

const pipelinesAtOnce = 16

// pipeline is what a careful person would script with the standard tools.
func (b *bench) pipeline(name string, p *project, verifies bool) *trial {
	script := `oras blob fetch --output - "$1@$3" | tar -xzC ` + skillsDir
	if verifies {
		script = `cosign verify --key "$4" --insecure-ignore-tlog "$1@$2" && ` + script
	}
	t := b.inScratch(name, p)
	t.run = func() error {
		return cmp.Or(parallel.Each(p.entries, pipelinesAtOnce, func(entry lockfile.Entry) error {
			return t.execute(b.command(b.scratch(), "sh", "-c", script, "sh", string(entry.Source), entry.Digest, entry.Layers[0], b.publicKey()))
		})...)
	}
	return t
}

func (b *bench) copyAndSync(p *project) *trial {
	t := b.inScratch("`cp -r` and `sync`", p)
	t.run = func() error {
		return errors.Join(t.execute(b.command(b.scratch(), "cp", "-r", p.source+"/.", skillsDir)), t.execute(b.command(b.scratch(), "sync")))
	}
	return t
}
