package textcall

import (
	"slices"
	"strings"

	"agent-ls/internal/text/markdown"
)

var (
	// opening matches the start of a call in the formats that models are trained on. A tag that is only mentioned
	// does not match, as the start of a name or of arguments has to follow it.
	opening = lazily(`<(?:\w+:)?(?:tool|function)_(?:calls?|use)>\s*(?:[\[{]|<\w|[\w.-]+\s*(?:[({]|<arg))` + // Qwen, Hermes, GLM, MiniMax
		`|<function=[\w.-]+>\s*[<{]|<invoke name="[\w.-]+">` + // Qwen Coder and Llama; Claude
		`|\[TOOL_(?:CALLS|REQUEST)\]\s*(?:[\[{]|[\w.-]+[\[{])` + // Mistral; LM Studio
		`|<[|｜](?:python_tag|tool[_▁]call[\w▁]*|DSML[|｜]\w+)[|｜]?>\s*(?:[\[{<]|[\w.-]+[({:])` + // Llama, DeepSeek, Kimi, Gemma
		`|(?:<\|\w+\|>\w* ?)*to=functions\.\w+`) // gpt-oss

	// untagged matches a call that only the name of a tool tells from other JSON, code or XML.
	untagged = lazily(`^(?:\[?\s*\{\s*(?:"(?:id|type)"\s*:\s*"[^"]*"\s*,\s*)*(?:"(?:function|tool_calls?)"\s*:[\s\[]*\{\s*)?` +
		`"(?:name|tool|tool_name|function)"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters|args|input)"` +
		`|\[?([\w.-]+)\((?:\s*\{|\w+\s*=)|<([\w.-]+)>\s*[<{])`)

	inlineCode   = lazily("``.*?``|`[^`]*`")
	announcement = lazily(`(?i)example|e\.g\.|for instance|looks? like|like this|such as|syntax|format\b`)
)

// Attempted reports whether a reply tries to call a tool in its text. A call that is quoted is no attempt: one in a
// code block, in backticks, in a block quote or in the middle of a sentence, or one that is announced as an example.
func Attempted(reply string, isTool func(name string) bool) bool {
	startsWithCall := func(text string) bool {
		names := untagged().FindStringSubmatch(text)
		return names != nil && isTool(strings.Join(names[1:], ""))
	}
	reply = strings.TrimSpace(reply)
	if code, ok := onlyCodeBlock(reply); ok {
		return startsWithCall(code) // Some models fence every call, and write nothing else.
	}
	prose := withoutQuotes(reply)
	endsInCall := prose != "" && strings.ContainsAny(prose[len(prose)-1:], ">}])")
	if at := opening().FindStringIndex(prose); at != nil {
		before := prose[:at[0]]
		return before == "" || endsInCall || strings.HasSuffix(before, "\n") && !announcement().MatchString(before)
	}
	offset := 0
	for line := range strings.Lines(prose) {
		if (offset == 0 || endsInCall) && startsWithCall(prose[offset:min(len(prose), offset+500)]) {
			return true
		}
		offset += len(line)
	}
	return false
}

var codeBlock = lazily("(?s)^```\\w*\\s(.*)```$")

// onlyCodeBlock returns the code of a reply that is one code block.
func onlyCodeBlock(reply string) (code string, ok bool) {
	match := codeBlock().FindStringSubmatch(reply)
	if match == nil || strings.Contains(match[1], "\n```") {
		return "", false
	}
	return strings.TrimSpace(match[1]), true
}

// withoutQuotes puts an ellipsis in place of code blocks, block quotes and inline code.
func withoutQuotes(reply string) string {
	var fence markdown.Fence
	lines := slices.Collect(strings.Lines(reply))
	inIndentedCode, afterBlank := false, false
	for i, line := range lines {
		isIndented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		inIndentedCode = isIndented && (inIndentedCode || afterBlank)
		afterBlank = strings.TrimSpace(line) == ""
		if fence.Next(line) || inIndentedCode || strings.HasPrefix(line, ">") {
			lines[i] = "…\n"
		} else if strings.Contains(line, "`") {
			lines[i] = inlineCode().ReplaceAllString(line, "…")
		}
	}
	return strings.TrimSpace(strings.Join(lines, ""))
}
