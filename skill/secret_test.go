package skill

import "testing"

func TestSecretsInAddresses(t *testing.T) {
	for address, masked := range map[string]string{
		"https://a.io/p.zip?token=x":                      "https://a.io/p.zip?***",
		"https://a.io/p.zip?sv=1&sig=x#skill=pdf":         "https://a.io/p.zip?***#skill=pdf",
		"https://a.io/p.zip?%74oken=x":                    "https://a.io/p.zip?***",
		"https://a.io/p.zip?t=ghp_x":                      "https://a.io/p.zip?***",
		"https://a.io/p.zip?apiKey=x: not found":          "https://a.io/p.zip?***: not found",
		`{"source": "https://a.io/p.zip?key=x", "n": 1}`:  `{"source": "https://a.io/p.zip?***", "n": 1}`,
		"git+https://me:a/b@a.io/r.git":                   "git+https://***@a.io/r.git",
		"git+https://me:/b@forge/r.git":                   "git+https://***@forge/r.git",
		"git+https://me:12/b@a.io/r.git":                  "git+https://***@a.io/r.git",
		"git+https://ab/cd@a.io/r.git":                    "git+https://***@a.io/r.git",
		"https://0123abcd@a.io/r.git":                     "https://***@a.io/r.git",
		"git+https://glpat-a.01.b@a.io/r.git":             "git+https://***@a.io/r.git",
		"site:https://a.io@1.2.3":                         "",
		"site:me:pw@a.io":                                 "site:***@a.io",
		"https://a.io/p.zip?v=1&author=me&keyword=pdf":    "",
		"https://a.io/?key=$API_KEY":                      "",
		"https://a.io:8443/npm/kit@1.2.3/SKILL.md":        "",
		"http://localhost:3000/o/r.git@^1":                "",
		"site:https://a.io:8443@sha256:00":                "",
		"ssh://git@a.io:22/r.git@1.0.0":                   "",
		"https://[::1]:5000/pdf@1.0.0":                    "",
		"https://github.com/o/r/w.yml@refs/heads/main":    "",
		"https://me@dev.azure.com/o/p/_git/r?path=/a/pdf": "",
	} {
		isSecret := masked != ""
		if !isSecret {
			masked = address
		}
		if got := MaskSecrets(address); got != masked {
			t.Errorf("%s is shown as %s", address, got)
		}
		if err := CheckAddress(address); (err != nil) != isSecret {
			t.Errorf("%s: %v", address, err)
		}
	}
}
