// Package projecttest sets up a project and a home folder for the tests of the
// packages that look at what is installed.
package projecttest

import (
	"os"
	"path/filepath"
	"testing"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/install"
	"skillpkg/install/query"
	"skillpkg/internal/confine"
)

// A Machine is a scratch folder with the project in p/ and the home in h/.
type Machine struct {
	t    *testing.T
	root string
}

// New returns a machine whose project is an empty repository.
func New(t *testing.T) *Machine {
	m := &Machine{t, confine.Real(t.TempDir())}
	m.Write("p/.git/HEAD", "")
	return m
}

func (m *Machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// Path makes a slash path absolute.
func (m *Machine) Path(name string) string { return filepath.Join(m.root, name) }

// Write writes a file, and the folders above it.
func (m *Machine) Write(name, content string) {
	m.must(os.MkdirAll(filepath.Dir(m.Path(name)), 0o777))
	m.must(os.WriteFile(m.Path(name), []byte(content), 0o666))
}

// Skill writes a skill that is named after its folder.
func (m *Machine) Skill(dir, description string) {
	m.Write(dir+"/SKILL.md", "---\nname: "+filepath.Base(dir)+"\ndescription: "+description+"\n---\nBody.\n")
}

// Link skips the test where links cannot be made.
func (m *Machine) Link(name, target string) {
	m.must(os.MkdirAll(filepath.Dir(m.Path(name)), 0o777))
	m.must(os.RemoveAll(m.Path(name)))
	if err := os.Symlink(m.Path(target), m.Path(name)); err != nil {
		m.t.Skip("links cannot be made here:", err)
	}
}

func (m *Machine) open(global bool) *install.Project {
	home := m.Path("h")
	project, err := install.Open(install.Options{Dir: m.Path("p"), Global: global, Offline: true, Environ: []string{"HOME=" + home, "USERPROFILE=" + home}})
	m.must(err)
	return project
}

// Install gives the project a manifest, and installs what it names.
func (m *Machine) Install(manifest string) {
	m.t.Helper()
	m.Write("p/skillpkg.toml", manifest)
	_, err := m.open(false).Sync(m.t.Context(), install.Request{})
	m.must(err)
}

// Inventory looks at the project as it is now.
func (m *Machine) Inventory() *inventory.Inventory {
	return &inventory.Inventory{Project: m.view(false), User: m.view(true)}
}

func (m *Machine) view(global bool) *query.View {
	view, err := m.open(global).View()
	m.must(err)
	m.t.Cleanup(view.Close)
	return view
}
