package main

import "testing"

func TestATerminalConfirmsThePublishTableOnceAndPicksFromANamespace(t *testing.T) {
	work := marketplace(t)
	table := "[publish]\nregistry = \"oci:../team\"\npaths = [\"skills\"]\nbump = \"patch\"\n"
	desk{t}.write(table+"[[trust]]\nnamespace = \"oci:../team\"\nunsigned = true\n", work, "project/skillpkg.toml")
	for _, name := range []string{"skill-00", "skill-01"} {
		desk{t}.write("---\nname: "+name+"\ndescription: Does a job.\n---\n", work, "project/skills/"+name+"/SKILL.md")
	}
	for _, answer := range []struct {
		keys string
		code int
	}{{"n\r", 1}, {"y\r", 0}} {
		term := onTerminal(t, work, "push")
		term.await("Go on?")
		term.press(answer.keys)
		term.ends(answer.code)
	}
	term := onTerminal(t, work, "push")
	term.await("unchanged")
	term.ends(0)

	term = onTerminal(t, work, "install", "oci:../team")
	term.await("skill-01")
	term.press("skill-01 \r")
	term.await("Added 1 skill")
	term.ends(0)
	wantPicked(t, work, "skill-01")
}
