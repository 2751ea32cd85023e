package agent

import (
	"slices"
	"strings"

	"skillpkg/skill"
)

// Needs returns the programs and the variables that a skill declares. Like
// QwenPaw, it reads only the first "requires" that it finds.
func Needs(front *skill.FrontMatter) (programs, env []string) {
	metadata := front.Get("metadata")
	places := []skill.Value{
		metadata.Get("openclaw").Get("requires"),
		metadata.Get("qwenpaw").Get("requires"),
		metadata.Get("clawdbot").Get("requires"),
		metadata.Get("requires"),
		front.Get("requires"),
	}
	i := slices.IndexFunc(places, skill.Value.Exists)
	if i < 0 {
		return nil, nil
	}
	requires := places[i]
	return texts(append(requires.List(), requires.Get("bins").List()...)), texts(requires.Get("env").List())
}

func texts(values []skill.Value) (list []string) {
	for _, value := range values {
		if text := strings.TrimSpace(value.Text()); text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}
