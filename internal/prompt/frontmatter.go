package prompt

import (
	"strconv"
	"strings"

	"agent-ls/internal/text"
)

// splitFrontMatter returns the top-level fields between a file's opening lines of "---", each as one line, and the rest.
//
// It is no YAML parser, because much published front matter is not YAML: `description: Use when: x` and
// `argument-hint: [a] [b]` are errors there, and `description: Fix #12` loses its end. So a value is taken as written.
func splitFrontMatter(content string) (fields map[string]string, body string) {
	content = strings.TrimSpace(content)
	lines := strings.Split(content, "\n")
	if strings.TrimSpace(lines[0]) != "---" {
		return nil, content
	}
	fields, key := map[string]string{}, ""
	for i, line := range lines[1:] {
		if mark := strings.TrimRight(line, " \t\u00a0"); mark == "---" || mark == "..." {
			// With no field, these were two rules of Markdown, and the text between them counts.
			if key == "" && fields[key] != "" {
				return nil, content
			}
			for key, value := range fields {
				fields[key] = scalar(value)
			}
			return fields, strings.TrimSpace(strings.Join(lines[i+2:], "\n"))
		}
		name, value, hasColon := strings.Cut(line, ":")
		name = strings.Trim(strings.TrimRight(name, " \t"), `"'`)
		switch {
		case strings.HasPrefix(line, "#") || strings.TrimSpace(line) == "":
		case hasColon && name != "" && !strings.ContainsAny(name, " \t\u00a0"):
			key = strings.ToLower(name)
			fields[key] = value
		case len(fields[key]) < 4*maxDescriptionBytes:
			fields[key] += "\n" + line
		}
	}
	return nil, content
}

// scalar takes YAML's quotes, or the mark of a block, off a value.
func scalar(value string) string {
	value = strings.TrimSpace(value)
	if first, block, _ := strings.Cut(value, "\n"); isBlockMark(first) {
		return oneLine(block)
	}
	value = oneLine(value)
	if len(value) < 2 || value[0] != value[len(value)-1] {
		return value
	}
	inner := value[1 : len(value)-1]
	switch value[0] {
	case '\'':
		return strings.ReplaceAll(inner, "''", "'")
	case '"':
		if unquoted, err := strconv.Unquote(value); err == nil {
			return oneLine(unquoted)
		} else if !strings.Contains(inner, `"`) {
			return inner
		}
	}
	return value
}

func isBlockMark(line string) bool {
	mark := strings.TrimRight(line, "+-0123456789 \t")
	return mark == "|" || mark == ">"
}

func oneLine(s string) string { return strings.Join(strings.Fields(text.Printable(s)), " ") }

// isSetTo reports whether a field spells this truth value, before any comment.
func isSetTo(field string, truth bool) bool {
	word, _, _ := strings.Cut(strings.ToLower(field), " ")
	if truth {
		return word == "true" || word == "yes"
	}
	return word == "false" || word == "no"
}
