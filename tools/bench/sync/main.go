// Sync calls the Go API on the project around it, for the benchmark to time.
// It is a program of its own, since the benchmark's registry takes 50 ms to load.
package main

import (
	"context"
	"fmt"
	"log"

	"skillpkg/install"
)

func main() {
	project, err := install.Open(install.Options{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := project.Sync(context.Background(), install.Request{})
	project.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(plan.Changes), "changes")
}
