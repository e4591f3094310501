package slip

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// suspicion is how much a line looks like a placeholder. The less it does, the more the change around it has to lose.
type suspicion int

const (
	none suspicion = iota
	// possible is a remark that real code could have too, such as "// other methods".
	possible
	// likely is a remark with no other sense where it replaces code, such as "// ..." or "{ /* unchanged */ }".
	likely
	// certain says that something is left out, such as "// ... rest of the code unchanged ...".
	certain
)

// longestPlaceholder is in bytes. A longer line is real text.
const longestPlaceholder = 200

var (
	commentMarks = []string{"//", "/*", "{/*", "<!--", "#", "--", ";", "%", "(*", "{#", "{-", "* ", "' ", `"""`, "REM "}
	// cues are parts of the words that phrases needs. Most lines have none, and so skip the expressions.
	cues = []string{
		"...", "…", "rest ", "remain", "chang", "unmodif", "untouch", "same", "as before", "as is", "as-is", "as above", "exist",
		"other", "previous", "original", "omit", "brevity", "elided", "snip", "truncated", "keep",
	}
)

// phrases match the words of a remark, in lower case and with single spaces.
var phrases = sync.OnceValue(func() (p struct{ stated, bare, named, hinted *regexp.Regexp }) {
	const (
		things = `(?:code|content|implementation|logic|body|file|text|line|function|method|class|import|field|test|case|handler|route|` +
			`member|propertie|definition|section|style|rule|setting|config|configuration|entrie|item|helper|cell|part|stuff)(?:e?s)?`
		rest    = `(?:rest|remainder)(?: of(?: \w+){1,4}?)?`
		subject = `(?:(?:and|all|the|your|keep|leave) )*(?:` + rest + `|everything(?: else| above| below)?|` +
			`(?:existing|other|remaining|previous|original|unchanged|same) (?:\w+ ){0,2}` + things + `)`
		same = `(?:unchanged|unmodified|untouched|(?:the )?same(?: as \w+)?|as (?:before|is|above|it was)|not changed|` +
			`omitted|elided|truncated)(?: (?:here|below|above|from before|for brevity))?`
		verb = `(?: (?:is|are|remains?|stays?|left|kept|goes|go))*`
	)
	p.stated = regexp.MustCompile(`^(?:(?:` + subject + `|` + things + `)(?: above| below)?` + verb + ` (?:` + same + `|here|follows?)` +
		`|(?:the )?(?:rest|remainder) of (?:the |your )?` + things + `|(?:keep |your )?(?:existing|unchanged) code|(?:\w+ ){0,5}for brevity)$`)
	p.bare = regexp.MustCompile(`^(?:` + same + `|no changes?(?: \w+){0,3}|snip)$`)
	p.named = regexp.MustCompile(`^(?:` + subject + `|(?:\w+ ){1,8}` + same + `)$`)
	p.hinted = regexp.MustCompile(`\b(?:rest|remaining|remainder|existing|unchanged|unmodified|same|omitted|as before|` +
		`(?:other|previous|original|more) (?:\w+ ){0,2}` + things + `)\b`)
	return p
})

func isComment(line string) bool {
	return slices.ContainsFunc(commentMarks, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

func suspicionOf(line string) suspicion {
	if len(line) > longestPlaceholder {
		return none
	}
	line = strings.TrimSpace(line)
	lower := strings.ToLower(line)
	if !slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
		return none
	}
	if isComment(line) {
		return suspicionOfRemark(lower)
	}
	for _, mark := range []string{" //", " #", "/*", "<!--"} {
		// An odd number of quotes before it puts the mark in a string.
		if code, remark, found := strings.Cut(lower, mark); found && strings.Count(code, `"`)%2 == 0 && strings.Count(code, "'")%2 == 0 {
			return min(suspicionOfRemark(remark), likely)
		}
	}
	return suspicionOfText(lower)
}

// suspicionOfText is for a line with no comment. It is easily real code, as ...rest and Python's ... are.
func suspicionOfText(line string) suspicion {
	inner := strings.Trim(line, ".…[]()<>*_ ")
	isProse := strings.Contains(inner, " ") && !strings.ContainsAny(inner, "\"'`=;:{}[]()")
	if !isProse {
		return none
	}
	if suspicion := suspicionOfRemark(line); suspicion == certain || startsWithEllipsis(line) || line[0] == '[' || line[0] == '(' {
		return suspicion
	}
	return none
}

func startsWithEllipsis(s string) bool {
	return strings.HasPrefix(s, "...") || strings.HasPrefix(s, "…")
}

func suspicionOfRemark(remark string) suspicion {
	isWordRune := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
	words := strings.Join(strings.FieldsFunc(remark, func(r rune) bool { return !isWordRune(r) }), " ")
	hasEllipsis := strings.Contains(remark, "...") || strings.Contains(remark, "…")
	leadsWithEllipsis := startsWithEllipsis(strings.TrimLeftFunc(remark, func(r rune) bool { return !isWordRune(r) && r != '.' && r != '…' }))
	p := phrases()
	isBare, isNamed := p.bare.MatchString(words), p.named.MatchString(words)
	switch {
	case p.stated.MatchString(words), hasEllipsis && (isBare || isNamed), leadsWithEllipsis && p.hinted.MatchString(words):
		return certain
	case isBare, leadsWithEllipsis:
		return likely
	case isNamed:
		return possible
	}
	return none
}
