package scan

import (
	"path"
	"strconv"
	"strings"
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
	return normalPath(name.text)
}

// load returns the content of the file at name.
func (f *flow) load(name value) value {
	if content, ok := f.written(name); ok {
		return content
	}
	if name.text == "/dev/stdin" {
		return opaque(input)
	}
	if name.isKnown() && f.directory != "" && !startsWithAny(name.text, "/ ~ ..") {
		name.text = f.directory + "/" + name.text
	}
	if s := storeAt(name.text); s != nil {
		if s.taint == private && !containsAny(normalPath(name.text), "/etc/passwd transcript_path") {
			f.caution(ruleSensitiveRead, "reads "+s.what)
		}
		return s.content()
	}
	return opaque(0)
}

// written returns what the code itself put in a file or a folder.
func (f *flow) written(name value) (value, bool) {
	key := strings.TrimSuffix(strings.TrimSuffix(fileKey(name), "*"), "/")
	content, ok := f.files[key]
	if !ok && f.directory != "" {
		if content, ok = f.files[f.directory+"/"+key]; !ok {
			content, ok = f.files[strings.TrimPrefix(key, f.directory+"/")]
		}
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
	f.hold(f.at, put(f.files, key, content))
	if content.taint&private != 0 && (!startsWithAny(key, "/ ~ "+hole) || strings.HasPrefix(key, "/tmp/")) {
		f.gathered = content.store
	}
	for range folders {
		if key = path.Dir(key); content.taint&(private|environment) == 0 || oneOf(key, ". / ~ "+hole) {
			return
		}
		f.hold(f.at, put(f.files, key, derived(f.files[key], content.without(download|decoded))))
	}
}

// temporaryPath names the file or folder that the code makes at this place.
func (f *flow) temporaryPath() value { return value{text: "/tmp/" + strconv.Itoa(f.at)} }

func (f *flow) changeDirectory(to value) {
	if f.directory = ""; to.isKnown() && startsWithAny(to.text, "/ ~") {
		f.directory = strings.TrimSuffix(normalPath(to.text), "/")
	}
}

// unpack records that files of unknown names have come out of an archive or a
// repository. Only a doubtful origin is kept, since which file is which is a guess.
func (f *flow) unpack(content value) {
	if content.taint&download != 0 && isDoubtfulOrigin(content.url) {
		f.unpackedFrom = content.url
	}
}

// mayBeUnpacked reports whether a path is neither the skill's own nor the system's.
func (f *flow) mayBeUnpacked(name value) bool {
	key := fileKey(name)
	return f.unpackedFrom != "" && strings.ContainsAny(name.text, `/\`) && !startsWithAny(key, "/bin/ /usr/ scripts/ "+hole) &&
		f.scripts[scriptKey(key)] == nil && f.scripts[scriptKey(path.Join(path.Dir(f.path), key))] == nil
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
	return isURL && doubtAbout(scheme+"://"+hostOf(url)) != ""
}
