package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
)

// comparePush publishes the usual skills, into a new namespace each time.
func (b *bench) comparePush() error {
	usual, err := b.publishUsual()
	if err != nil {
		return err
	}
	// These name no service, so that cosign signs without a log.
	if err := execute(
		b.command(b.dir, "cosign", "signing-config", "create", "--out", "signing-config.json"),
		b.command(b.dir, "cosign", "trusted-root", "create", "--out", "trusted-root.json"),
	); err != nil {
		return err
	}
	b.host.delayed.Store(true)
	defer b.host.delayed.Store(false)
	ours := b.publishing("`push`, signed", usual, func(t *trial, namespace string) error {
		return t.executeWatched(b.push(b.scratch(), usual.source, namespace))
	})
	theirs := b.publishing("`tar`, `oras push`, `cosign sign`", usual, func(t *trial, namespace string) error {
		return cmp.Or(parallel.Each(usual.entries, pipelinesAtOnce, func(entry lockfile.Entry) error {
			command := b.command(b.scratch(), "sh", "-ec", pushScript, "sh", usual.source, string(entry.Name), namespace, b.dir)
			command.Env = append(command.Env, "DOCKER_CONFIG="+b.dir)
			return t.execute(command)
		})...)
	})
	title := fmt.Sprintf("Publishing, each request delayed by %v and each connection by %v", requestDelay, connectDelay)
	if err := b.measure(title, min(slowRounds, b.rounds), ours, theirs); err != nil {
		return err
	}
	printRatio(theirs, ours)
	return nil
}

// pushScript neither validates nor scans, and would overwrite a published version.
const pushScript = `tar -czf "$2.tar.gz" -C "$1" "$2"
pushed=$(oras push "$3/$2:1.0.0" --format 'go-template={{.reference}}' --artifact-type application/vnd.agentskills.skill.v1 \
	"$2.tar.gz:application/vnd.agentskills.skill.content.v1.tar+gzip")
cosign sign --yes --key "$4/skillpkg.key" --signing-config "$4/signing-config.json" --trusted-root "$4/trusted-root.json" "$pushed"`

// publishing returns a trial that must end with skills which install under the key.
func (b *bench) publishing(name string, p *project, publish func(t *trial, namespace string) error) *trial {
	t := b.inScratch(name, p)
	namespace := func() string { return hostName + "/pushed-" + filepath.Base(b.scratch()) }
	t.run = func() error { return publish(t, namespace()) }
	compare := t.check
	t.check = func() error {
		if err := b.installSigned(b.scratch(), namespace(), len(p.entries)); err != nil {
			return err
		}
		return compare()
	}
	return t
}
