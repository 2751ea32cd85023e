package registry_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"skillpkg/registry"
	"skillpkg/skill"
)

// This publishes a skill to an OCI layout and reads it back. A source such as
// "ghcr.io/acme/skills/pdf" works the same way.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	ctx, client := context.Background(), registry.New(registry.Options{Dir: dir})

	tree, err := skill.NewTree([]skill.File{{Path: "SKILL.md", Data: []byte("---\nname: pdf\ndescription: Reads PDF files.\n---\n")}})
	check(err)
	version, err := skill.ParseVersion("1.2.0")
	check(err)
	artifact, err := registry.Pack(tree, registry.PackOptions{Version: version})
	check(err)
	destination := client.Destination("oci:vendor/pdf")
	check(destination.Push(ctx, artifact))
	check(destination.Tag(ctx, artifact.Manifest, version.Tag()))

	repository := client.Repository("oci:vendor/pdf")
	tags, err := repository.Tags(ctx)
	check(err)
	manifest, err := repository.Manifest(ctx, tags.Versions()[version])
	check(err)
	pulled, err := repository.Pull(ctx, manifest, "pdf")
	check(err)
	fmt.Println(manifest.Name(), tags, manifest.Description())
	fmt.Println("same files:", pulled.Tree.Sum() == tree.Sum())
	// Output:
	// pdf [1.2.0] Reads PDF files.
	// same files: true
}
