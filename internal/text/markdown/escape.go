package markdown

import "strings"

// Escape keeps plain text, such as a name or a server's words, from becoming a link, an image or emphasis.
func Escape(plain string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "<", `\<`, "*", `\*`, "`", "\\`", "__", `\_\_`).Replace(plain)
}
