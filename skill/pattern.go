package skill

import (
	"regexp"
	"sync"
)

// lazyPattern compiles on first use, since every command pays for what is done at start-up.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
