package cmdline

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// A part is one thing that a line does, and that a rule must allow: a simple command, or a
// redirection as its operator and its file.
type part struct {
	words []word
	// fixed is the number of leading words that a rule must spell out: variable assignments, or a redirection's operator.
	fixed       int
	redirection bool
	piped       bool // it reads what another part wrote
}

// Understood reports whether the rules can tell every part of a line. It is false for loops,
// functions, here-documents, arithmetic, and a program whose name is computed.
func Understood(line string) bool {
	_, ok := split(line)
	return ok
}

// split breaks a line into its parts, and reports whether it understood them all. It accepts only the syntax that it
// lists, so that syntax which the parser learns later is not allowed by accident.
func split(line string) ([]part, bool) {
	if !parsable(line) || ambiguous(line) {
		return nil, false
	}
	file, err := parse(line)
	if err != nil {
		return nil, false
	}
	var parts []part
	var pipedUntil uint
	ok := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.File, *syntax.Subshell, *syntax.Block, *syntax.Word, *syntax.Lit, *syntax.Assign, *syntax.ProcSubst:
		case *syntax.Comment:
			at := node.Pos().Offset()
			ok = ok && (at == 0 || strings.IndexByte(" \t\n", line[at-1]) >= 0)
		case *syntax.Stmt:
			ok = ok && !node.Coprocess && !slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool {
				// Where sh stands in for bash, the words after &> are a command of their own.
				return (r.Op == syntax.RdrAll || r.Op == syntax.AppAll) && node.Cmd != nil && r.Pos().Offset() < node.Cmd.End().Offset()
			})
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				pipedUntil = max(pipedUntil, node.End().Offset())
			}
		case *syntax.CallExpr:
			p, plain := commandPart(node)
			p.piped = node.Pos().Offset() < pipedUntil && len(parts) > 0
			parts, ok = append(parts, p), ok && plain
		case *syntax.Redirect:
			found, plain := redirectionParts(node)
			parts, ok = append(parts, found...), ok && plain
		case *syntax.SglQuoted:
			ok = ok && !node.Dollar
		case *syntax.DblQuoted:
			ok = ok && !node.Dollar
		case *syntax.CmdSubst:
			ok = ok && !node.Backquotes && !node.TempFile && !node.ReplyVar
		case *syntax.ParamExp:
			source := line[node.Pos().Offset():min(int(node.End().Offset()), len(line))]
			ok = ok && node.Param != nil && (source == "$"+node.Param.Value || source == "${"+node.Param.Value+"}")
		default:
			ok = false
		}
		return ok
	})
	return parts, ok && len(parts) > 0
}

// ambiguous reports whether the parser, bash and the person who approves a line might each read it differently.
func ambiguous(line string) bool {
	continued := strings.Count(line, "\\\n")
	return !utf8.ValidString(line) || continued != strings.Count(line, " \\\n") || continued > 0 && strings.Contains(line, "#") ||
		strings.ContainsFunc(line, func(r rune) bool {
			return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		})
}

// commandPart turns a simple command into a part. plain is false if the words do not show what it will run.
func commandPart(call *syntax.CallExpr) (p part, plain bool) {
	for _, assign := range call.Assigns {
		value := word{}
		if assign.Value != nil {
			value = readWord(assign.Value)
		}
		if assign.Name == nil || assign.Append || assign.Index != nil || assign.Array != nil || value.dynamic {
			return p, false
		}
		p.words = append(p.words, literal(assign.Name.Value+"="+value.text))
	}
	p.fixed = len(p.words)
	for _, arg := range call.Args {
		p.words = append(p.words, readWord(arg))
	}
	if len(call.Args) == 0 {
		return p, true
	}
	program, args := p.words[p.fixed], p.words[p.fixed+1:]
	// These builtins take the names of variables, and bash runs a substitution in a name's subscript.
	namesVariables := oneOf(program.text, "read mapfile readarray getopts unset wait let declare typeset local export readonly") && len(args) > 0 ||
		oneOf(program.text, "test [") && slices.ContainsFunc(args, func(w word) bool { return w.dynamic || oneOf(w.text, "-v -R") }) ||
		program.text == "printf" && len(args) > 0 && (args[0].dynamic || isOption(args[0]))
	return p, !program.dynamic && !namesVariables && !strings.ContainsAny(program.text, "=<>")
}

// redirectionParts turns a redirection into a part, or into none if it touches no file. plain is false if the file is
// not known.
func redirectionParts(r *syntax.Redirect) (parts []part, plain bool) {
	target := readWord(r.Word)
	if target.dynamic || r.N != nil && !oneOf(r.N.Value, "0 1 2") {
		return nil, false
	}
	var op string
	switch r.Op {
	case syntax.DplOut, syntax.DplIn:
		return nil, oneOf(target.text, "0 1 2 -")
	case syntax.RdrOut, syntax.RdrAll:
		op = ">"
	case syntax.AppOut, syntax.AppAll:
		op = ">>"
	case syntax.RdrIn:
		op = "<"
	default:
		return nil, false
	}
	if target.text == "/dev/null" {
		return nil, true
	}
	return []part{{words: []word{literal(op), target}, fixed: 1, redirection: true}}, true
}
