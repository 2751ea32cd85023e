// Package lazy puts off work that every command would otherwise pay for at start-up.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern compiles a regular expression on its first use.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
