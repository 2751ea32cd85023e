package flow

import (
	"path"
	"strings"

	"skillpkg/internal/needs/packages"
	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
)

// installer maps a program to its registry and the subcommands that install.
func installer(program string) (registry, verbs string) {
	switch strings.TrimRight(program, "0123456789.") {
	case "pip", "pipx", "uv", "poetry", "pdm":
		return "pypi", "install add"
	case "uvx":
		return "pypi", ""
	case "npm", "pnpm", "yarn", "bun":
		return "npm", "install i add"
	case "npx", "bunx":
		return "npm", ""
	case "apt", "apt-get":
		return "apt", "install"
	case "brew", "cargo", "gem", "go", "conda", "winget", "choco", "dnf", "yum":
		return program, "install"
	case "apk":
		return program, "add"
	case "install-module":
		return "psgallery", ""
	}
	return "", ""
}

func (f *flow) installPackages(program string, arguments []value) {
	registry, verbs := installer(program)
	if registry == "" {
		return
	}
	words := operandsAfter(arguments, "-r -c -i -t --requirement --index-url --extra-index-url --target --prefix --python --registry --filter")
	if program == "uv" && ascii.OneOf(nth(words, 0).text, "pip tool") {
		words = words[1:]
	}
	switch {
	case verbs == "":
		words = words[:min(1, len(words))]
	case ascii.OneOf(nth(words, 0).text, verbs):
		words = words[1:]
	default:
		return
	}
	for _, word := range words {
		f.install(word)
		f.requirePackage(registry, bounded(word.text))
	}
}

func (f *flow) requirePackage(registry, spec string) {
	if at := strings.Index(spec, "git+"); at >= 0 || strings.HasPrefix(spec, "github:") {
		url := spec[max(at, 0):]
		f.contact(hosts.FirstURL(url))
		revision := ascii.BaseName(strings.Replace(url, "#egg=", "", 1))
		isSample := f.isShown() && ascii.ContainsAny(url, "/repo.git user/repo owner/repo org/repo "+blank)
		if !strings.ContainsAny(revision, "@#") && !isSample && f.setting != inReference {
			f.warn(report.RuleUnpinned, value{}, "installs from a git URL that names no revision")
		}
		f.note(report.Package, registry+":"+url)
		return
	}
	if spec == "" || (!ascii.IsAlnum(spec[0]) && spec[0] != '@') || ascii.ContainsAny(spec, "://"+" "+hole) {
		return
	}
	end := ascii.Skip(spec, 1, func(c byte) bool { return ascii.IsWord(c) || c == '-' || c == '.' || c == '/' || c == '+' })
	f.note(report.Package, registry+":"+ascii.Lower(spec[:end]))
}

// checkPackageFile reads the files that declare packages and install scripts.
func (u *unit) checkPackageFile() {
	switch name := ascii.Lower(path.Base(u.doc.Path)); {
	case strings.HasPrefix(name, "requirements") && strings.HasSuffix(name, ".txt"):
		f := u.newFlow(inScript)
		for at, spec := range packages.Requirements(u.doc.Text) {
			f.at = at
			f.requirePackage(packages.PyPI, spec)
		}
	case name == "package.json":
		u.checkNodePackage()
	case name == "pyproject.toml" || strings.HasSuffix(name, ".py") && strings.Contains(u.doc.Text, "# /// script"):
		// No installer acts on one that cannot be read.
		registry, required, _ := packages.Declared(name, []byte(u.doc.Text))
		f := u.newFlow(inScript)
		for _, spec := range required {
			spec, _, _ = strings.Cut(spec, ";")
			f.requirePackage(registry, strings.ReplaceAll(spec, " ", ""))
		}
	}
}

func (u *unit) checkNodePackage() {
	// npm runs nothing of one that cannot be read.
	manifest, _ := packages.ReadNode([]byte(u.doc.Text))
	f := u.newFlow(inScript)
	for _, dependencies := range []map[string]string{manifest.Dependencies, manifest.OptionalDependencies} {
		for _, name := range sortedKeys(dependencies) {
			f.requirePackage("npm", name)
			if ascii.StartsWithAny(dependencies[name], "git+ github:") {
				f.at = f.find(name)
				f.requirePackage("npm", dependencies[name])
			}
		}
	}
	for _, name := range sortedKeys(manifest.Scripts) {
		if command := manifest.Scripts[name]; ascii.OneOf(name, "preinstall install postinstall") {
			u.runsUnasked(report.RuleHook, name, command, f.find(name))
		} else {
			f.readDetached(language.Shell, command, f.find(name))
		}
	}
}

// find returns the offset of a JSON key, or 0.
func (f *flow) find(key string) int {
	if !f.spend(len(f.doc.Text) / 32) {
		return 0
	}
	return max(0, strings.Index(f.doc.Text, `"`+key+`"`))
}
