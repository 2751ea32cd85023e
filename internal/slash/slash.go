// Package slash works on clean slash paths from a top, such as a repository's or a
// skill's. The top is "", where package path says ".".
package slash

import (
	"path"
	"strings"
)

// Clean is [path.Clean] with "" for the top.
func Clean(name string) string {
	if name = path.Clean(name); name != "." {
		return name
	}
	return ""
}

// Parent returns the folder that holds a path.
func Parent(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

// Within reports whether a path is the folder, or lies below it.
func Within(folder, name string) bool { return folder == "" || strings.HasPrefix(name+"/", folder+"/") }

// Below returns the path of name within folder, which is "" for the folder itself.
func Below(folder, name string) (inside string, isWithin bool) {
	if !Within(folder, name) {
		return "", false
	}
	return strings.TrimPrefix(name[len(folder):], "/"), true
}

// LeavesTop reports whether a path lies outside the top.
func LeavesTop(name string) bool { return path.IsAbs(name) || Within("..", name) }

// AddFolders adds to a set each folder above a path, but for the top.
func AddFolders(set map[string]bool, name string) {
	for above := Parent(name); above != "" && !set[above]; above = Parent(above) {
		set[above] = true
	}
}
