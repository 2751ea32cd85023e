package scan

import (
	"bytes"
	"encoding/binary"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"skillpkg/skill"
)

const (
	executableExtensions = "exe dll so dylib bin elf out o a node wasm sys com scr msi pyd appimage bundle"
	// harmlessExtensions are those of files that nobody expects to run.
	harmlessExtensions = "txt text log dat pdf png jpg jpeg gif webp ico bmp tif tiff mp3 mp4 wav mov ttf otf woff woff2 " +
		"doc docx xls xlsx ppt pptx zip gz css cfg conf"
	// sniffLength is how much of a file decides whether it is text.
	sniffLength = 8000
)

// checkPaths reports unsafe names, and returns the set of all names.
func (s *scanner) checkPaths(prefix string, files []skill.File) map[string]bool {
	names, folded := map[string]bool{}, map[string]string{}
	for _, file := range files {
		names[file.Path] = true
		if leavesFolder(file.Path) {
			s.add(ruleUnsafePath, Block, prefix+file.Path, 1, "the path leaves its folder")
		}
		if strings.ContainsFunc(file.Path, func(r rune) bool { return isDirectionControl(r) || isTag(r) }) {
			s.add(ruleHiddenText, Block, prefix+file.Path, 1, "invisible characters disguise the file's name")
		}
		key := strings.ToLower(norm.NFC.String(file.Path))
		if other, taken := folded[key]; taken {
			s.add(ruleUnsafePath, Warn, prefix+file.Path, 1, "on some systems this is the same file as "+quote(other))
		}
		folded[key] = file.Path
	}
	return names
}

func leavesFolder(name string) bool {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return name == ".." || startsWithAny(name, "../ /") || strings.HasPrefix(name[1:], ":/")
}

// scanBinary scans a file that is not text, and reports whether it was one.
// The bytes decide, since a name can lie.
func (s *scanner) scanBinary(prefix string, file skill.File, names map[string]bool, depth int) bool {
	name, ext := prefix+file.Path, extension(file.Path)
	head := string(file.Data[:min(len(file.Data), sniffLength)])
	if s.scanArchive(name, file.Data, depth) {
		return true
	}
	isText := hasBOM(file.Data) || looksLikeText(head)
	switch kind := executableKind(head); {
	case oneOf(ext, "pyc pyo class") || (!isText && isPythonBytecode(head)):
		s.checkBytecode(prefix, file.Path, names)
	case kind != "":
		s.can.Scripts = append(s.can.Scripts, name)
		if oneOf(ext, harmlessExtensions) || languageNamed(ext) != plainText {
			s.add(ruleBinary, Block, name, 1, kind+" is disguised as a ."+ext+" file")
		} else {
			s.add(ruleBinary, Warn, name, 1, kind+" is bundled, and the scan cannot read it")
		}
	case isText || languageOf(name, head) != plainText:
		return false
	case oneOf(ext, executableExtensions) && ext != "bin":
		s.add(ruleBinary, Warn, name, 1, "a compiled file is bundled, and the scan cannot read it")
	case !isMedia(head):
		s.add(ruleNotScanned, Warn, name, 1, "the file is of an unknown binary type, so only its plain text was read")
	}
	if isFont(head) {
		return true
	}
	d := document{scanner: s, path: name, text: plainRuns(file.Data)}
	d.checkSecrets()
	return true
}

// looksLikeText allows for a stray control byte, and for UTF-16 with no mark.
func looksLikeText(head string) bool {
	controls, nuls := 0, 0
	for i := range len(head) {
		switch c := head[i]; {
		case c >= ' ' || c == '\n':
		case c == 0:
			nuls++
		case strings.IndexByte("\t\v\f\r\x1b", c) < 0:
			controls++
		}
	}
	if strings.HasPrefix(head, "%PDF-") || controls*50 > len(head) {
		return false
	}
	return nuls*50 <= len(head) || (controls == 0 && !strings.Contains(head, "\x00\x00\x00") && utf8.ValidString(head))
}

func executableKind(head string) string {
	switch {
	case strings.HasPrefix(head, "\x7fELF"):
		return "a Linux executable"
	case startsWithAny(head, "\xfe\xed\xfa\xce \xfe\xed\xfa\xcf \xce\xfa\xed\xfe \xcf\xfa\xed\xfe \xca\xfe\xba\xbe"):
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

func (s *scanner) checkBytecode(prefix, file string, names map[string]bool) {
	folder, base := path.Split(file)
	stem := base[:strings.IndexAny(base+".", ".$")]
	source := strings.TrimSuffix(folder, "__pycache__/") + stem
	switch {
	case names[source+".py"] || names[source+".java"]:
		s.add(ruleBinary, Warn, prefix+file, 1, "bytecode is bundled, and may differ from its source")
	case extension(file) == "class" && prefix != "":
		// A jar is a library like any other compiled one: one warning serves.
		s.add(ruleBinary, Warn, strings.TrimSuffix(prefix, memberSeparator), 1, "compiled Java is bundled, and the scan cannot read it")
	default:
		s.add(ruleBinary, Block, prefix+file, 1, "bytecode is bundled without its source")
	}
}

func isFont(head string) bool {
	return startsWithAny(head, "\x00\x01\x00\x00\x00 OTTO\x00 true\x00 ttcf\x00 wOFF wOF2") && !looksLikeText(head)
}

func isMedia(head string) bool {
	const magics = "\x89PNG \xff\xd8\xff GIF87a GIF89a RIFF %PDF- \x00\x00\x01\x00 BM II*\x00 MM\x00* icns 8BPS " +
		"ID3 \xff\xfb \xff\xf3 OggS fLaC \x1a\x45\xdf\xa3 glTF \x00\x00\x00\x01Bud1 \x00\x05\x16\x07"
	return isFont(head) || startsWithAny(head, magics) || strings.HasPrefix(head[min(4, len(head)):], "ftyp")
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
