package licence

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"skillpkg/skill"
)

const (
	disclaimer = `THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES WITH REGARD TO THIS SOFTWARE INCLUDING ALL IMPLIED
WARRANTIES OF MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE AUTHOR BE LIABLE FOR ANY SPECIAL, DIRECT, INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY
DAMAGES WHATSOEVER RESULTING FROM LOSS OF USE, DATA OR PROFITS, WHETHER IN AN ACTION OF CONTRACT, NEGLIGENCE OR OTHER TORTIOUS ACTION, ARISING OUT OF
OR IN CONNECTION WITH THE USE OR PERFORMANCE OF THIS SOFTWARE.
`
	grant    = "Copyright (c) 2026 Acme\n\nPermission to use, copy, modify, and/or distribute this software for any purpose with or without fee is hereby granted"
	iscText  = grant + ", provided that the above copyright notice and this permission notice appear in all copies.\n\n" + disclaimer
	zeroText = grant + ".\n\n" + disclaimer
	ownTerms = "Copyright 2026 Acme. All rights reserved. You may not copy these files or make other works from them.\n"
)

func filesOf(texts map[string]string) (files []skill.File) {
	for path, text := range texts {
		files = append(files, skill.File{Path: path, Data: []byte(text)})
	}
	return files
}

func treeStating(t *testing.T, stated string, texts map[string]string) *skill.Tree {
	t.Helper()
	main := fmt.Sprintf("---\nname: x\ndescription: y\nlicense: %s\n---\n", stated)
	tree, err := skill.NewTree(append(filesOf(texts), skill.File{Path: skill.MainFile, Data: []byte(main)}))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestOf(t *testing.T) {
	type files = map[string]string
	const amended = "unknown: LICENSE adds terms of its own to a licence"
	isc := files{"LICENSE": iscText}
	for _, c := range []struct {
		stated          string
		own, repository files
		want            string
	}{
		{"MIT", isc, isc, "MIT"},
		{"apache 2.0", nil, nil, "Apache-2.0"},
		{"Apache License, Version 2.0", nil, nil, "Apache-2.0"},
		{"The MIT License", nil, nil, "MIT"},
		{"MIT. See LICENSE.txt", nil, nil, "MIT"},
		{"MIT (see LICENSE)", nil, nil, "MIT"},
		{"mit or (cc-by-4.0 and Apache-2.0 with LLVM-exception)", nil, nil, "MIT OR (CC-BY-4.0 AND Apache-2.0 WITH LLVM-exception)"},
		{"[MIT, ISC]", nil, nil, "MIT AND ISC"},
		{"LicenseRef-Acme", nil, nil, "LicenseRef-Acme"},
		{"DocumentRef-a.1:LicenseRef-B or mit with AdditionRef-C", nil, nil, "DocumentRef-a.1:LicenseRef-B OR MIT WITH AdditionRef-C"},
		{"Complete terms in LICENSE.txt", files{"LICENSE.txt": iscText}, nil, "ISC, from LICENSE.txt"},
		{"See LICENSE in the repository root", nil, isc, "ISC, from the repository's LICENSE"},
		{"", files{"licence.md": "\ufeff" + strings.ReplaceAll(iscText, "\n", "\r\n")}, nil, "ISC, from licence.md"},
		{"", files{"LICENSE-0BSD": zeroText, "LICENSE-ISC": iscText}, nil, "0BSD AND ISC, from LICENSE-0BSD, LICENSE-ISC"},
		{"", files{"license.py": "", "vendor/LICENSE": zeroText}, isc, "ISC, from the repository's LICENSE"},

		{"", nil, nil, "unknown: none is stated"},
		{"BSD", nil, isc, `unknown: it states "BSD"`},
		{"UNLICENSED", nil, isc, `unknown: it states "UNLICENSED"`},
		{"MIT AND", nil, nil, `unknown: it states "MIT AND"`},
		{"MIT, but not for sale", nil, nil, `unknown: it states "MIT, but not for sale"`},
		{"Proprietary. See LICENSE", isc, isc, `unknown: it states "Proprietary. See LICENSE"`},
		{"", files{"LICENSE": ownTerms}, isc, "unknown: LICENSE is no licence of SPDX's list"},
		{"", files{"LICENSE": iscText + strings.Repeat(ownTerms, 4)}, nil, amended},
		{"", files{"LICENSE": iscText + "\nNot for commercial use.\n"}, nil, amended},
		{"", files{"LICENSE": iscText + "\nEach deployment displays the logo of Acme on its first page.\n"}, nil, amended},
		{"", files{"LICENSE": iscText + "\nТолько для личных целей\n"}, nil, amended},
		{"", files{"LICENSE": strings.Replace(iscText, "Acme", "Acme. Resale is forbidden.", 1)}, nil, amended},
		{"ISC", files{"LICENSE": "For personal projects only.\n\n" + iscText}, nil, amended},
		{"", files{"LICENSE": "# ISC License\n\nCopyright 2025 王小明 <no-reply@example.com>\nAll rights reserved.\n" + iscText}, nil, "ISC, from LICENSE"},
		{"", files{"LICENSE": iscText, "LICENSE-EXTRA": ownTerms}, nil, "unknown: LICENSE, LICENSE-EXTRA is no licence of SPDX's list"},
	} {
		got, err := Of(treeStating(t, c.stated, c.own), func() ([]skill.File, error) { return filesOf(c.repository), nil })
		if err != nil || got.String() != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.stated, got, err, c.want)
		}
	}
}

func TestARepositoryThatCannotBeReadIsAFailure(t *testing.T) {
	offline := errors.New("offline")
	repository := func() ([]skill.File, error) { return nil, offline }
	if _, err := Of(treeStating(t, "", nil), repository); !errors.Is(err, offline) {
		t.Errorf("got %v", err)
	}
	if _, err := Of(treeStating(t, "MIT", nil), repository); err != nil {
		t.Errorf("the repository was asked for no reason: %v", err)
	}
}

func TestAllowedBy(t *testing.T) {
	allowed := []string{"mit", "Apache-2.0", "GPL-3.0-only", "GPL-2.0-only WITH Classpath-exception-2.0", "LicenseRef-Acme"}
	for expression, want := range map[string]bool{
		"": false, "MIT": true, "MIT-0": false, "ISC": false, "LicenseRef-Acme": true, "LicenseRef-Other": false,
		"MIT WITH AdditionRef-NoSale": false, "DocumentRef-other:LicenseRef-Acme": false,
		"MIT OR ISC": true, "MIT AND ISC": false, "MIT AND Apache-2.0": true,
		"MIT OR ISC AND Zlib": true, "(MIT OR ISC) AND Zlib": false,
		"GPL-3.0": true, "GPL-3.0-or-later": true, "AGPL-3.0-only": false,
		"Apache-2.0 WITH LLVM-exception": true, "GPL-2.0-only": false, "GPL-2.0-only WITH Classpath-exception-2.0": true,
		strings.Repeat("(MIT OR ISC) AND ", 50) + "Zlib": false,
	} {
		if got := (Licence{SPDX: expression}).AllowedBy(allowed); got != want {
			t.Errorf("%q: got %v", expression, got)
		}
	}
}

func TestCheckID(t *testing.T) {
	for _, id := range []string{"MIT", "apache-2.0", "GPL-3.0", "LicenseRef-Acme", "Apache-2.0 WITH LLVM-exception"} {
		if err := CheckID(id); err != nil {
			t.Error(err)
		}
	}
	for text, near := range map[string]string{"Apache2": "Apache-2.0", "Apache 2.0": "Apache-2.0", "MIT License": "MIT", "BSD-3": "BSD-3-Clause", "MTI": "MIT", "": "", "MIT OR ISC": ""} {
		if got, ok := errors.AsType[*IDError](CheckID(text)); !ok || got.Near != near {
			t.Errorf("%q: got %v, want a refusal that suggests %q", text, got, near)
		}
	}
}

func TestOnlySoManyReadingsAreRemembered(t *testing.T) {
	for i := range 2 * maxRemembered {
		readingOnce([]byte(strconv.Itoa(i)))
	}
	recognised.Lock()
	defer recognised.Unlock()
	if count := len(recognised.readings); count == 0 || count > maxRemembered {
		t.Errorf("%d readings are remembered", count)
	}
}
