// Package environ reads an environment that is given as "KEY=value". As for a
// program that is started with it, nil is the process's own.
package environ

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strings"
)

// Lookup takes the last of a name. Windows ignores its case.
func Lookup(environ []string, key string) (value string, isSet bool) {
	if environ == nil {
		return os.LookupEnv(key)
	}
	for _, pair := range slices.Backward(environ) {
		name, value, _ := strings.Cut(pair, "=")
		if name == key || runtime.GOOS == "windows" && strings.EqualFold(name, key) {
			return value, true
		}
	}
	return "", false
}

// Get returns the first of the variables that is not empty.
func Get(environ []string, keys ...string) string {
	for _, key := range keys {
		if value, _ := Lookup(environ, key); value != "" {
			return value
		}
	}
	return ""
}

// Home prefers USERPROFILE on Windows, as the agents and Docker do. Git's
// shell sets HOME there, and not always to the same folder.
func Home(environ []string) (string, error) {
	home := Get(environ, "HOME", "USERPROFILE")
	if runtime.GOOS == "windows" {
		home = cmp.Or(Get(environ, "USERPROFILE"), home)
	}
	if home != "" {
		return home, nil
	}
	account, err := user.Current()
	if err != nil {
		return "", errors.New("the home directory is unknown: set HOME")
	}
	return account.HomeDir, nil
}
