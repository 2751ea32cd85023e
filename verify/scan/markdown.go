package scan

import (
	"sort"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxBlockDepth bounds lists and quotations inside each other, on which the
// parser's time is not linear. What lies deeper is read as prose.
const maxBlockDepth = 32

// A fence is a block of code in Markdown.
type fence struct {
	span
	label string
	// code is the block with the indentation and quotation marks around it blanked.
	code string
}

// A shallowParser opens no block too deep. It also closes its blocks once its
// steps are spent, since the parser keeps a record for each open block on each
// line, and a blank line is one byte.
type shallowParser struct {
	parser.BlockParser
	steps *int
}

func (p shallowParser) Continue(node ast.Node, reader text.Reader, context parser.Context) parser.State {
	if *p.steps--; *p.steps < 0 {
		return parser.Close
	}
	return p.BlockParser.Continue(node, reader, context)
}

func (p shallowParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if len(context.OpenedBlocks()) > maxBlockDepth || *p.steps < 0 {
		return nil, parser.NoChildren
	}
	node, state := p.BlockParser.Open(parent, reader, context)
	if node != nil {
		*p.steps -= 2 // a list comes with an item
	}
	return node, state
}

// A blockParser reads one text at a time, within a number of steps.
type blockParser struct {
	parser.Parser
	steps int
}

// blockParsers are reused, since one costs more to build than a short text does to parse.
var blockParsers = sync.Pool{New: func() any {
	p := &blockParser{}
	p.Parser = parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(shallowParser{parser.NewListParser(), &p.steps}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(shallowParser{parser.NewBlockquoteParser(), &p.steps}, 800),
		util.Prioritized(proseParser{parser.NewParagraphParser()}, 1000),
	))
	return p
}}

// findFences parses the blocks of a Markdown text, and not what is inside them.
// HTML blocks are left out, so that a fence inside one is found too.
func (d *document) findFences() {
	markdown := d.text
	if !containsAny(markdown, "``` ~~~") {
		return
	}
	if strings.Count(markdown, "\n") > maxMarkdownLines {
		d.giveUp(0, "Markdown with code has too many lines")
		return
	}
	source, blocks := []byte(markdown), blockParsers.Get().(*blockParser)
	blocks.steps = 1024 + min(len(markdown)/4, 2*maxMarkdownLines)
	root := blocks.Parse(text.NewReader(source))
	blockParsers.Put(blocks)
	// The walk fails only if its function does.
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if block, ok := node.(*ast.FencedCodeBlock); ok && entering && block.Lines().Len() > 0 {
			d.fences = append(d.fences, newFence(markdown, string(block.Language(source)), block.Lines()))
		}
		return ast.WalkContinue, nil
	})
}

// proseParser drops a paragraph's lines, which spares the pass over inlines.
type proseParser struct{ parser.BlockParser }

func (proseParser) Close(node ast.Node, _ text.Reader, _ parser.Context) { node.Lines().Clear() }

func newFence(markdown, label string, lines *text.Segments) fence {
	f := fence{span: span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}, label: label}
	if f.code = markdown[f.start:f.end]; byteAt(markdown, f.start-1) == '\n' {
		return f
	}
	var code strings.Builder
	for i := range lines.Len() {
		line := lines.At(i)
		code.WriteString(strings.Repeat(" ", max(0, line.Start-f.start-code.Len())))
		code.WriteString(markdown[line.Start:line.Stop])
	}
	f.code = code.String()
	return f
}

func (d *document) fenceAt(at int) (fence, bool) {
	i := sort.Search(len(d.fences), func(i int) bool { return d.fences[i].end > at })
	if i < len(d.fences) && d.fences[i].start <= at {
		return d.fences[i], true
	}
	return fence{}, false
}

// checkMarkdown follows the code of a document from top to bottom, in one flow:
// one fence may save what the next one sends.
func (d *document) checkMarkdown() {
	f := d.newFlow(inReference)
	if d.isMainFile() {
		f.setting = inMainFile
	}
	at := 0
	for _, fence := range d.fences {
		f.readLooseCommands(at, fence.start)
		at = fence.end
		lang := languageNamed(strings.Trim(fence.label, "{}."))
		if fence.label == "" {
			lang = guessLanguage(fence.code)
		}
		switch {
		case fence.label == "!" && d.isMainFile():
			d.runsUnasked(ruleLoadTime, "load", fence.code, fence.start)
		case !lang.isCode():
			f.readLooseCommands(fence.start, fence.end)
		case (f.setting == inMainFile && fence.label != "") || mentionsSink(fence.code):
			f.readFence(lang, fence)
		}
	}
	f.readLooseCommands(at, len(d.text))
}

func (f *flow) readFence(lang language, fence fence) {
	if fence.label == "" && f.setting == inMainFile {
		// It may not be code at all, so its words are no capabilities.
		defer func(can Capabilities) { f.can.Programs, f.can.Env = can.Programs, can.Env }(f.can)
	}
	if lang == shell {
		fence.code = withoutPlaceholders(fence.code)
	}
	if lang != shell && lang != batch {
		f.forgetVariables() // each sample is a program of its own
	}
	f.read(lang, fence.code, fence.start)
	f.directory, f.unpackedFrom, f.gathered = "", "", nil
}

// withoutPlaceholders turns <name> into a word, which a shell would take for redirections.
func withoutPlaceholders(code string) string {
	var out []byte
	for at := range occurrences(code, "<") {
		end := skip(code, at+1, func(c byte) bool { return isWord(c) || c >= 0x80 || strings.IndexByte(" -", c) >= 0 })
		if byteAt(code, end) == '>' && end > at+1 && code[at+1] != ' ' && code[end-1] != ' ' && byteAt(code, at-1) != '<' {
			if out == nil {
				out = []byte(code)
			}
			copy(out[at:], strings.Repeat("_", end+1-at))
		}
	}
	if out == nil {
		return code
	}
	return string(out)
}

// checkEmbeddedScripts follows the script elements of a page.
func (d *document) checkEmbeddedScripts() {
	lower := lowerASCII(d.text)
	f := d.newFlow(inScript)
	for at := indexFrom(lower, 0, "<script"); at < len(lower); {
		start := min(indexFrom(lower, at, ">")+1, len(lower))
		end := indexFrom(lower, start, "</script")
		f.at = at
		f.contact(firstURL(d.text[at:start]))
		f.read(javascript, d.text[start:end], start)
		at = indexFrom(lower, end, "<script")
	}
}
