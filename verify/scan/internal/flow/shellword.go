package flow

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"skillpkg/verify/scan/internal/ascii"
)

func (w *shellWalker) words(words []*syntax.Word) []value {
	values := make([]value, 0, len(words))
	for _, word := range words {
		if !w.flow.admits(len(values)) {
			break
		}
		if v := w.word(word); v.items != nil {
			values = append(values, v.items...)
		} else {
			values = append(values, v)
		}
	}
	return values
}

func (w *shellWalker) word(word *syntax.Word) value {
	if word == nil {
		return value{}
	}
	return w.parts(word.Parts)
}

func (w *shellWalker) parts(parts []syntax.WordPart) value {
	if len(parts) == 1 {
		return w.part(parts[0])
	}
	values := make([]value, len(parts))
	for i, part := range parts {
		values[i] = w.part(part)
	}
	result := join("", values...)
	if len(values) == 2 && strings.HasSuffix(values[0].text, "@") {
		result.variable = values[1].variable // "file=@$path"
	}
	return result
}

func (w *shellWalker) part(part syntax.WordPart) value {
	switch p := part.(type) {
	case *syntax.Lit:
		return w.flow.literal(withoutShellEscapes(p.Value))
	case *syntax.SglQuoted:
		if p.Dollar {
			return unescaped(w.flow.literal(p.Value))
		}
		return w.flow.literal(p.Value)
	case *syntax.DblQuoted:
		return w.parts(p.Parts)
	case *syntax.ParamExp:
		return w.parameter(p)
	case *syntax.CmdSubst:
		output := w.statements(p.Stmts, value{})
		output.variable, output.items = "", nil
		return output.without(subshell)
	case *syntax.ProcSubst:
		output := w.statements(p.Stmts, value{})
		output.file = hole
		return output
	default:
		w.nested(part)
		return value{text: "0"}
	}
}

// withoutShellEscapes keeps the backslashes of Windows paths, which documents
// put in shell fences too.
func withoutShellEscapes(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	for _, c := range [...]string{" ", `"`, "$", "`", "|", ";"} {
		text = strings.ReplaceAll(text, `\`+c, c)
	}
	return text
}

func (w *shellWalker) parameter(p *syntax.ParamExp) value {
	if p.Param == nil || p.Length {
		return value{text: "0"}
	}
	name := p.Param.Value
	v, defined := w.flow.get(name)
	switch {
	case defined:
	case ascii.OneOf(name, "@ * OPTARG ARGUMENTS REPLY") || (ascii.All(name, ascii.IsDigit) && name != "0"):
		v = w.positional(name)
	case name == "0":
		v = ownFolder()
	case name == strings.ToUpper(name) && len(name) > 1:
		v = w.flow.envVariable(name)
		v.variable = name
	default:
		v = opaque(0)
		v.variable = name
	}
	if p.Repl != nil {
		return derived(v, w.word(p.Repl.With))
	}
	if p.Exp != nil {
		fallback := w.word(p.Exp.Word)
		switch {
		case p.Exp.Op == syntax.OtherParamOps:
			return derived(v).without(input)
		case v.isWhole() && fallback.text != "" && (p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.DefaultUnset):
			v.text = fallback.text
		}
		v.absorb(fallback)
	}
	return v
}

func (w *shellWalker) positional(name string) value {
	n, err := strconv.Atoi(name)
	switch {
	case w.arguments == nil && w.flow.pinned && w.flow.setting != unasked:
		return opaque(0) // the arguments of `sh -c` are its caller's to give
	case w.arguments == nil || ascii.OneOf(name, "OPTARG ARGUMENTS REPLY"):
		return opaque(input)
	case err != nil && len(w.arguments) > 0:
		return list(w.arguments)
	case n >= 1 && n <= len(w.arguments):
		return w.arguments[n-1]
	}
	return opaque(0)
}
