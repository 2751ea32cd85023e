package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"skillpkg/internal/lazy"
)

// runnerVariables are set by the CI runners that take commands from a job's output.
var runnerVariables = []string{"GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION"}

// runnerCommand matches the start of such a command. GitHub's "::" must come first
// in a line but for spaces. Its "##[", Azure's and TeamCity's may stand anywhere.
var runnerCommand = lazy.Pattern(`(?i)(?:^|[\r\n])[\s\v\x{85}\pZ]*::[a-z]|##(?:vso|teamcity)?\[`)

func isUnderRunner(getenv func(string) string) bool {
	return slices.ContainsFunc(runnerVariables, func(name string) bool { return getenv(name) != "" })
}

// disarm spells out one character of each command for a runner, in the given format.
func disarm(text, format string) string {
	if !strings.Contains(text, "::") && !strings.Contains(text, "##") {
		return text
	}
	return runnerCommand().ReplaceAllStringFunc(text, func(command string) string {
		at := strings.LastIndexAny(command, ":#")
		return command[:at] + fmt.Sprintf(format, command[at]) + command[at+1:]
	})
}

// isFile reports whether a stream is redirected to a file, which no runner reads.
func isFile(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
