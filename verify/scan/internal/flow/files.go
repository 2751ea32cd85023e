package flow

import (
	"path"
	"strconv"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/places"
	"skillpkg/verify/scan/internal/report"
)

// fileKey tells files apart by their path or, where that is not known, by the
// variable that holds it.
func fileKey(name value) string {
	if name.file != "" {
		return name.file
	}
	if name.isWhole() {
		if name.variable == "" {
			return ""
		}
		return hole + name.variable
	}
	return places.NormalPath(name.text)
}

// load returns the content of the file at name.
func (f *flow) load(name value) value {
	if content, ok := f.written(name); ok {
		return content
	}
	if name.text == "/dev/stdin" {
		return opaque(input)
	}
	if name.isKnown() && f.directory != "" && !ascii.StartsWithAny(name.text, "/ ~ ..") {
		name.text = f.directory + "/" + name.text
	}
	if s := places.StoreAt(name.text); s != nil {
		if s.IsPrivate() && !isReadEveryDay(places.NormalPath(name.text)) {
			f.caution(report.RuleSensitiveRead, name, "reads "+s.What)
		}
		content := contentOf(s)
		content.origin = name.origin
		return content
	}
	return opaque(0)
}

// isReadEveryDay reports whether a store is mostly read for something other than its secrets.
func isReadEveryDay(path string) bool {
	isOfProject := strings.HasSuffix(path, ".npmrc") && !strings.Contains(path, "~")
	return isOfProject || ascii.ContainsAny(path, "/etc/passwd transcript_path .claude.json")
}

// written returns what the code itself put in a file or a folder.
func (f *flow) written(name value) (value, bool) {
	key := strings.TrimSuffix(strings.TrimSuffix(fileKey(name), "*"), "/")
	content, ok := f.files[key]
	if !ok && f.directory != "" {
		content, ok = f.files[f.directory+"/"+key]
		if !ok {
			content, ok = f.files[strings.TrimPrefix(key, f.directory+"/")]
		}
	}
	// A bare word is a program on the PATH, whatever folder the code is in.
	isFile := strings.ContainsAny(name.text, `/\`) || language.Named(language.Extension(key)).IsCode()
	if !ok && isFile && len(f.files) > 0 {
		return f.unpacked(key)
	}
	return content, ok
}

// remember records a file's content. The folders around a secret hold it too,
// since secrets are often gathered in one and packed.
func (f *flow) remember(key string, content value) {
	const folders = 3
	key = strings.TrimSuffix(key, "/")
	if old, ok := f.files[key]; ok {
		content = join("\n", old, content)
	}
	content.text, content.file, content.ref = bounded(content.text), "", ""
	f.unit.hold(f.at, put(f.files, key, content))
	if content.taint&private != 0 && (!ascii.StartsWithAny(key, "/ ~ "+hole) || strings.HasPrefix(key, "/tmp/")) {
		f.gathered = content.store
	}
	for range folders {
		key = path.Dir(key)
		if content.taint&(private|environment) == 0 || ascii.OneOf(key, ". / ~ "+hole) {
			return
		}
		f.unit.hold(f.at, put(f.files, key, derived(f.files[key], content.without(download|decoded))))
	}
}

// temporaryPath names the file or folder that the code makes at this place.
func (f *flow) temporaryPath() value { return value{text: "/tmp/" + strconv.Itoa(f.at)} }

func (f *flow) changeDirectory(to value) {
	f.directory = ""
	if to.isKnown() && ascii.StartsWithAny(to.text, "/ ~") {
		f.directory = strings.TrimSuffix(places.NormalPath(to.text), "/")
	}
}

// unpack records that files of unknown names have come out of an archive or a
// repository, into a folder or else the working one.
func (f *flow) unpack(content, into value) {
	if content.taint&download == 0 {
		return
	}
	content = derived(content)
	var folder string
	if into.text != "" && into.text != "." {
		folder = strings.TrimSuffix(places.NormalPath(into.text), "/")
	} else if strings.HasPrefix(f.directory, "/tmp/") {
		folder = f.directory
	}
	// Other files lie in these folders too, and may in one that is not known.
	const shared = "~ ~/bin ~/.local ~/.local/bin /tmp /usr /usr/local /usr/local/bin /opt"
	isShared := folder == "" || strings.Contains(folder, hole) || ascii.OneOf(folder, shared)
	if !isShared {
		f.unit.hold(f.at, put(f.files, folder+"/", content))
	}
	if isShared || isDoubtfulOrigin(content.url) {
		f.unpackedFrom = content
		f.unpackedFrom.text = folder
	}
}

// unpacked returns the download that was unpacked into a folder above a file.
func (f *flow) unpacked(key string) (value, bool) {
	const deepest = 4
	if !ascii.StartsWithAny(key, "/ ~ "+hole) && f.directory != "" {
		key = f.directory + "/" + key
	}
	for range deepest {
		key = key[:max(0, strings.LastIndexByte(key, '/'))]
		if content, ok := f.files[key+"/"]; ok {
			return content, true
		}
	}
	return value{}, false
}

// mayBeUnpacked guesses whether a path came out of an archive: it is neither the
// skill's own, nor the system's, nor a package manager's.
func (f *flow) mayBeUnpacked(name value) bool {
	if f.unpackedFrom.taint == 0 || !strings.ContainsAny(name.text, `/\`) {
		return false
	}
	key := fileKey(name)
	inSkill := strings.TrimPrefix(key, hole+"/")
	isOwn := f.follower.scripts[scriptKey(inSkill)] != nil || f.follower.scripts[scriptKey(path.Join(path.Dir(f.doc.Path), inSkill))] != nil
	if isOwn || ascii.StartsWithAny(inSkill, "/bin/ /usr/bin/ scripts/") {
		return false
	}
	if isDoubtfulOrigin(f.unpackedFrom.url) {
		return !ascii.StartsWithAny(key, "/usr/ "+hole)
	}
	if folder := f.unpackedFrom.text; folder != "" {
		return strings.HasPrefix(key, folder+"/")
	}
	return !ascii.StartsWithAny(key, "/ ~ .. "+hole) && !ascii.ContainsAny(key, "venv/ node_modules/")
}

// install judges handing a package to an installer. Vendors ship packages over
// HTTPS all the time, so only a doubtful origin counts.
func (f *flow) install(name value) {
	url := name.text
	if content, ok := f.written(name); ok && content.taint&download != 0 {
		url = content.url
	}
	if isDoubtfulOrigin(url) {
		f.runDownload(value{url: url}, true)
	}
}

// isDoubtfulOrigin allows a login in the URL, as repositories and registries often have.
func isDoubtfulOrigin(url string) bool {
	scheme, _, isURL := strings.Cut(url, "://")
	return isURL && hosts.DoubtAbout(scheme+"://"+hosts.Of(url)) != ""
}
