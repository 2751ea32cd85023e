package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The reference is generated from the commands, and another test keeps it true.
func TestEveryCommandHasARow(t *testing.T) {
	reference, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	headings := regexp.MustCompile(`(?m)^### (\S+)`).FindAllStringSubmatch(string(reference), -1)
	if len(headings) == 0 {
		t.Fatal("the reference has no command")
	}
	for _, heading := range headings {
		if !slices.ContainsFunc(rows, func(r row) bool { return strings.Fields(r.line)[0] == heading[1] }) {
			t.Errorf("%s has no row", heading[1])
		}
	}
}
