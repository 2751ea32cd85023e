package scan

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"skillpkg/skill"
)

const (
	// minEncoded is the shortest run worth decoding: 18 bytes hold a command.
	minEncoded = 24
	// minDisguised is how many escaped letters are no accident.
	minDisguised = 4
	// minBlob is longer than any key, digest or signature that a script may hold.
	minBlob = 1024
	// maxDecodeDepth bounds text that is encoded again and again.
	maxDecodeDepth = 4
)

// decodeRun returns the bytes that a run of Base64 or hex stands for, or nil.
func decodeRun(run string) []byte {
	if bytes, err := hex.DecodeString(run); err == nil {
		return bytes
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(run, "-_") {
		encoding = base64.RawURLEncoding
	}
	bytes, err := encoding.DecodeString(strings.TrimRight(run, "=\n"))
	if err != nil {
		return nil
	}
	return bytes
}

func isReadable(bytes []byte) bool {
	return len(bytes) > 0 && utf8.Valid(bytes) && looksLikeText(string(bytes[:min(len(bytes), sniffLength)]))
}

// decode is the result of a decoder in the code.
func decode(v value) value {
	result := derived(v, value{taint: decoded})
	if bytes := decodeRun(strings.TrimSpace(bounded(v.text))); isReadable(bytes) {
		result.text = decodeText(bytes)
	}
	return result
}

// unescaped resolves backslash escapes. Letters spelled as numbers are an encoding.
func unescaped(v value) value {
	if !strings.Contains(v.text, `\`) {
		return v
	}
	var out strings.Builder
	disguised := 0
	for rest := v.text; rest != ""; {
		plain := indexFrom(rest, 0, `\`)
		out.WriteString(rest[:plain])
		if rest = rest[plain:]; rest == "" {
			break
		}
		r, _, tail, err := strconv.UnquoteChar(rest, byteAt(rest, 1))
		if err != nil || strings.IndexByte("abfv", rest[1]) >= 0 {
			r, tail = '\\', rest[1:] // most likely a Windows path
		} else if r < utf8.RuneSelf && isLetter(byte(r)) {
			disguised++
		}
		out.WriteRune(r)
		rest = tail
	}
	if v.text = out.String(); disguised >= minDisguised {
		v.taint |= decoded
	}
	return v
}

// escapesLetters reports whether percent signs hide letters, which no URL needs.
func escapesLetters(text string) bool {
	disguised := 0
	for at := range occurrences(bounded(text), "%") {
		if code, err := hex.DecodeString(clip(text, at+1, at+3)); err == nil && len(code) == 1 && isLetter(code[0]) {
			disguised++
		}
	}
	return disguised >= minDisguised
}

func isEncodedByte(c byte) bool { return byteClasses[c]&encodedByte != 0 }

// checkEncoded scans what each run of Base64 or hex decodes to.
func (d *document) checkEncoded() {
	text := d.text
	for at := 0; at+minEncoded <= len(text) && !d.gaveUp; {
		// Looking at the far end of a window first passes over most text unread.
		end := at + minEncoded
		start := end
		for start > at && isEncodedByte(text[start-1]) {
			start--
		}
		if start > at {
			at = start
			continue
		}
		end = skip(text, end, isEncodedByte)
		// Encoders wrap their output at 64 or 76 columns.
		for width := end - start; (width == 64 || width == 76) && byteAt(text, end) == '\n' && isEncodedByte(byteAt(text, end+1)); {
			next := skip(text, end+1, isEncodedByte)
			width, end = next-end-1, next
		}
		if mayBeRandom(text[start:min(end, start+128)]) {
			d.checkRun(start, text[start:end])
		}
		at = end
	}
}

func (d *document) checkRun(at int, run string) {
	bytes := decodeRun(run)
	head, readable := string(bytes[:min(len(bytes), sniffLength)]), isReadable(bytes)
	isPacked := startsWithAny(head, "\x1f\x8b\x08 PK\x03\x04")
	if !readable && !isPacked && (len(run) < minBlob || len(bytes) == 0 || isMedia(head)) {
		return
	}
	if d.decodeDepth == maxDecodeDepth && (readable || isPacked) {
		d.giveUp(at, "text is encoded too many times over")
		return
	}
	inner := scanner{decodeDepth: d.decodeDepth + 1, unpacked: d.unpacked, members: d.members}
	switch {
	case readable:
		inner.scanDecoded(decodeText(bytes))
	case executableKind(head) != "" && len(run) >= minBlob:
		d.report(ruleEncoded, Block, at, executableKind(head)+" is hidden in encoded text")
	case isPacked:
		inner.scanFolder("", []skill.File{{Path: "encoded", Data: bytes}}, 0)
	}
	d.unpacked, d.members = inner.unpacked, inner.members
	if finding, blocked := inner.firstBlock(); blocked {
		verdict := Block
		if !d.language.isCode() && d.isLabelledBad(at) || finding.Rule == ruleNotScanned && !readable && d.unpacked <= maxUnpacked {
			verdict = Warn
		}
		// What was decoded may be a secret, and must not be shown in this form either.
		if d.reportBare(ruleEncoded, verdict, at, "once decoded, this text meets a blocking rule: "+finding.Reason) {
			d.secrets = mergeSecrets(append(d.secrets, secret{at, at + len(run), Pass, ""}))
		}
	} else if len(run) >= minBlob && d.language.isCode() && !readable && !strings.HasSuffix(d.text[:at], ";base64,") {
		d.report(ruleEncoded, Warn, at, "a long encoded blob stands in a script")
	}
}

// scanDecoded scans text of no known language as prose and as code.
func (s *scanner) scanDecoded(text string) {
	d := &document{scanner: s, text: text}
	d.checkText()
	if mentionsSink(text) {
		d.newFlow(unasked).read(guessLanguage(text), text, 0)
	}
}

func (s *scanner) firstBlock() (Finding, bool) {
	for _, finding := range s.findings {
		if finding.Verdict == Block {
			return finding, true
		}
	}
	return Finding{}, false
}
