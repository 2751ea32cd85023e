package bundles

import (
	"bytes"
	"encoding/binary"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"skillpkg/internal/bom"
	"skillpkg/skill"
	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/text"
)

const (
	// harmlessExtensions are those of files that nobody expects to run.
	harmlessExtensions = "txt text log dat pdf png jpg jpeg gif webp ico bmp tif tiff mp3 mp4 wav mov ttf otf woff woff2 " +
		"doc docx xls xlsx ppt pptx zip gz css cfg conf"
)

// checkPaths reports unsafe names, and returns the set of all names.
func (w *walker) checkPaths(prefix string, files []skill.File) map[string]bool {
	names, folded := map[string]bool{}, map[string]string{}
	for _, file := range files {
		names[file.Path] = true
		if leavesFolder(file.Path) {
			w.report.Add(report.RuleUnsafePath, report.Block, prefix+file.Path, "the path leaves its folder")
		}
		if text.DisguisesName(file.Path) {
			w.report.Add(report.RuleHiddenText, report.Block, prefix+file.Path, "invisible characters disguise the file's name")
		}
		key := strings.ToLower(norm.NFC.String(file.Path))
		if other, taken := folded[key]; taken {
			w.report.Add(report.RuleUnsafePath, report.Warn, prefix+file.Path, "on some systems this is the same file as "+report.Quote(other))
		}
		folded[key] = file.Path
	}
	return names
}

func leavesFolder(name string) bool {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return name == ".." || ascii.StartsWithAny(name, "../ /") || strings.HasPrefix(name[1:], ":/")
}

// scanBinary scans a file that is not text, and reports whether it was one.
// The bytes decide, since a name can lie.
func (w *walker) scanBinary(prefix string, file skill.File, names map[string]bool, depth int) bool {
	name, ext := prefix+file.Path, language.Extension(file.Path)
	head := string(file.Data[:min(len(file.Data), text.SniffLength)])
	if w.scanArchive(name, file.Data, depth) {
		return true
	}
	isText := bom.Has(file.Data) || text.LooksLikeText(head)
	switch kind := ExecutableKind(head); {
	case ascii.OneOf(ext, "pyc pyo class") || (!isText && isPythonBytecode(head)):
		w.checkBytecode(prefix, file.Path, names)
	case kind != "":
		w.report.Note(report.Script, name)
		if ascii.OneOf(ext, harmlessExtensions) || language.Named(ext) != language.PlainText {
			w.report.Add(report.RuleBinary, report.Block, name, kind+" is disguised as a ."+ext+" file")
		} else {
			w.report.Add(report.RuleBinary, report.Warn, name, kind+" is bundled, and the scan cannot read it")
		}
	case isText || language.Of(name, head) != language.PlainText:
		return false
	case ascii.OneOf(ext, language.CompiledExtensions) && ext != "bin":
		w.report.Add(report.RuleBinary, report.Warn, name, "a compiled file is bundled, and the scan cannot read it")
	case !IsMedia(head):
		w.report.Add(report.RuleNotScanned, report.Warn, name, "the file is of an unknown binary type, so only its plain text was read")
	}
	if !isFont(head) {
		w.scan.Strings(name, plainRuns(file.Data))
	}
	return true
}

// ExecutableKind names the kind of executable that starts with head, or returns "".
func ExecutableKind(head string) string {
	switch {
	case strings.HasPrefix(head, "\x7fELF"):
		return "a Linux executable"
	case ascii.StartsWithAny(head, "\xfe\xed\xfa\xce \xfe\xed\xfa\xcf \xce\xfa\xed\xfe \xcf\xfa\xed\xfe \xca\xfe\xba\xbe"):
		return "a macOS executable"
	case strings.HasPrefix(head, "MZ") && strings.Contains(head[:min(len(head), 64)], "\x00"):
		return "a Windows executable"
	case strings.HasPrefix(head, "\x00asm"):
		return "a WebAssembly module"
	}
	return ""
}

// isPythonBytecode knows Python 3's magic: a number from 3000 up, then CR LF.
func isPythonBytecode(head string) bool {
	return len(head) >= 16 && head[2:4] == "\r\n" && binary.LittleEndian.Uint16([]byte(head[:2]))/1000 == 3
}

func (w *walker) checkBytecode(prefix, file string, names map[string]bool) {
	folder, base := path.Split(file)
	stem := base[:strings.IndexAny(base+".", ".$")]
	source := strings.TrimSuffix(folder, "__pycache__/") + stem
	switch {
	case names[source+".py"] || names[source+".java"]:
		w.report.Add(report.RuleBinary, report.Warn, prefix+file, "bytecode is bundled, and may differ from its source")
	case language.Extension(file) == "class" && prefix != "":
		// A jar is a library like any other compiled one: one warning serves.
		w.report.Add(report.RuleBinary, report.Warn, strings.TrimSuffix(prefix, MemberSeparator), "compiled Java is bundled, and the scan cannot read it")
	default:
		w.report.Add(report.RuleBinary, report.Block, prefix+file, "bytecode is bundled without its source")
	}
}

func isFont(head string) bool {
	return ascii.StartsWithAny(head, "\x00\x01\x00\x00\x00 OTTO\x00 true\x00 ttcf\x00 wOFF wOF2") && !text.LooksLikeText(head)
}

// IsMedia reports whether head starts a picture, a sound, a film, a font or a PDF.
func IsMedia(head string) bool {
	const magics = "\x89PNG \xff\xd8\xff GIF87a GIF89a RIFF %PDF- \x00\x00\x01\x00 BM II*\x00 MM\x00* icns 8BPS " +
		"ID3 \xff\xfb \xff\xf3 OggS fLaC \x1a\x45\xdf\xa3 glTF \x00\x00\x00\x01Bud1 \x00\x05\x16\x07"
	return isFont(head) || ascii.StartsWithAny(head, magics) || strings.HasPrefix(head[min(4, len(head)):], "ftyp")
}

// plainRuns returns the readable runs of a binary file, all on one line.
func plainRuns(data []byte) string {
	const shortest = 16
	var runs bytes.Buffer
	start := 0
	for at := 0; at <= len(data); at++ {
		if at < len(data) && data[at] >= ' ' && data[at] < 0x7f {
			continue
		}
		if at-start >= shortest {
			runs.Write(data[start:at])
			runs.WriteByte('\t')
		}
		start = at + 1
	}
	return runs.String()
}
