package remote

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"skillpkg/internal/git"
	"skillpkg/internal/lazy"
	"skillpkg/internal/loopback"
)

// A transport is one of git's protocols, as its configuration names them.
type transport string

const (
	overHTTPS transport = "https"
	overHTTP  transport = "http"
	overSSH   transport = "ssh"
	overFile  transport = "file"
)

// scpAddress is git's [USER@]HOST:PATH. A second colon would name a helper
// program, and a leading dash an option of ssh.
var scpAddress = lazy.Pattern(`^(?:\w[\w.-]*@)?(\w[\w.-]+|\[[0-9a-fA-F:.]+\]):(/?[^:/-].*)$`)

// transportOf returns how git would reach an address, if that is allowed.
func transportOf(address string) (transport, error) {
	if filepath.IsAbs(address) || strings.HasPrefix(address, "file:///") {
		return overFile, nil
	}
	if scpAddress().MatchString(address) {
		return overSSH, nil
	}
	shown := git.WithoutCredentials(address)
	// Go lowers the scheme's case, where git would look for a helper of that name.
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(address, parsed.Scheme+"://") &&
		parsed.Hostname() != "" && !strings.HasPrefix(parsed.Host, "-") && !strings.HasPrefix(parsed.User.Username(), "-") {
		switch scheme := transport(parsed.Scheme); {
		case scheme == overHTTPS, scheme == overSSH, scheme == overHTTP && loopback.Is(parsed.Host):
			return scheme, nil
		case scheme == overHTTP:
			return "", fmt.Errorf("%q is plain HTTP, which only this machine may speak: use https or ssh", shown)
		}
	}
	return "", fmt.Errorf("%q is not an https, ssh or file address", shown)
}

// localPath returns the folder of an address that is reached over file.
func localPath(address string) string {
	folder, isURL := strings.CutPrefix(address, "file://")
	if decoded, err := url.PathUnescape(folder); isURL && err == nil {
		folder = decoded
	}
	if onDrive := strings.TrimPrefix(folder, "/"); filepath.VolumeName(onDrive) != "" {
		folder = onDrive
	}
	return filepath.FromSlash(folder)
}
