package agent

import "testing"

func TestCheckScript(t *testing.T) {
	host, other := Selection{Agents: []string{moFoxID}}, Selection{Agents: []string{claudeCodeID}}
	if host.CheckScript("a.MJS") == nil || host.CheckScript("a.py") != nil || other.CheckScript("a.ts") != nil {
		t.Error("only Neo-MoFox forbids Node's modules")
	}
}
