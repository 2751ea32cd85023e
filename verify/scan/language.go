package scan

import (
	"path"
	"strings"
)

// A language selects the parser for a file or a code fence.
type language uint8

const (
	plainText language = iota
	markdown
	html
	data // JSON, YAML, TOML and the like
	dockerfile
	shell
	python
	javascript
	powershell
	batch
	otherCode // read by the parser of Python and JavaScript, for what it can see
)

func (l language) isCode() bool { return l >= shell }

// languageNamed takes a file's extension, a fence's label or an interpreter.
func languageNamed(name string) language {
	switch strings.TrimRight(lowerASCII(name), "0123456789.") {
	case "md", "markdown", "mdx", "mdc":
		return markdown
	case "html", "htm", "xhtml", "svg", "vue", "svelte", "hta":
		return html
	case "json", "jsonc", "jsonl", "yaml", "yml", "toml", "xml", "xsd", "csv", "tsv", "ini", "ipynb":
		return data
	case "dockerfile", "containerfile", "makefile", "mk":
		return dockerfile
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "shell", "console", "terminal", "shell-session", "shellscript", "command":
		return shell
	case "py", "pyw", "python", "pythonw", "pypy", "pth":
		return python
	case "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "javascript", "typescript", "node", "nodejs", "deno", "bun":
		return javascript
	case "ps", "psm", "powershell", "pwsh", "posh":
		return powershell
	case "bat", "cmd", "batch", "dos":
		return batch
	case "rb", "ruby", "pl", "perl", "php", "lua", "go", "vbs", "osascript", "applescript":
		return otherCode
	}
	return plainText
}

func extension(file string) string { return strings.TrimPrefix(lowerASCII(path.Ext(file)), ".") }

// languageOf trusts a "#!" line before the name, as the system does. Markdown
// stays Markdown, since an agent reads it whatever its first line says.
func languageOf(file, text string) language {
	named := languageNamed(extension(file))
	if named == markdown {
		return named
	}
	if line, ok := strings.CutPrefix(clip(text, 0, 256), "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		for word := range strings.FieldsSeq(line) {
			if l := languageNamed(baseName(word)); l.isCode() {
				return l
			}
		}
	}
	if named == plainText && languageNamed(baseName(file)) == dockerfile {
		return dockerfile
	}
	return named
}
