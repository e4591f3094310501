package specs

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// family holds from a version on, for the names that have one of the variants, or for all if there are none.
type family struct {
	name     string
	from     version
	variants []string
	spec     Spec
}

type version struct{ major, minor int }

// families are tried in order. Where a window is too high, the server's error makes the agent compact the conversation.
func families() []family {
	return []family{
		{name: "claude", from: version{4, 6}, spec: Spec{Window: 1_000_000, MaxOutput: 128_000, Adaptive: true}},
		{name: "claude", from: version{4, 5}, spec: Spec{Window: 200_000, MaxOutput: 64_000}},
		{name: "claude", spec: Spec{Window: 200_000}},
		{name: "gpt", from: version{5, 0}, variants: []string{"-chat"}, spec: Spec{Window: 128_000}},
		{name: "gpt", from: version{5, 0}, variants: []string{"-mini", "-nano", "-codex"}, spec: Spec{Window: 272_000, MaxOutput: 128_000}},
		{name: "gpt", from: version{5, 4}, spec: Spec{Window: 922_000, MaxOutput: 128_000}},
		{name: "gpt", from: version{5, 0}, spec: Spec{Window: 272_000, MaxOutput: 128_000}},
		{name: "gemini", spec: Spec{Window: 1_048_576}},
		{name: "deepseek", from: version{4, 0}, spec: Spec{Window: 1_000_000}},
		{name: "grok", from: version{4, 0}, spec: Spec{Window: 256_000}},
	}
}

// versionPattern finds the version after a family's name, as in "-sonnet-4-5", "-5.6-sol" and "-v4-pro". A major
// version has one digit, which rules out a size such as "-70b", and Azure's "gpt-35" for 3.5.
var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:-[a-z]{4,})?-?v?(\d)(?:[.-](\d\d?))?(?:$|[^0-9b.])`)
})

func ofFamily(name string) Spec {
	for _, f := range families() {
		if _, rest, found := strings.Cut(name, f.name); found && f.covers(rest) {
			return f.spec
		}
	}
	return Spec{}
}

// covers takes what follows the family's name in a model's.
func (f family) covers(rest string) bool {
	var v version
	if match := versionPattern().FindStringSubmatch(rest); match != nil {
		v.major, _ = strconv.Atoi(match[1])
		v.minor, _ = strconv.Atoi(match[2]) // A missing one is 0.
	}
	hasVariant := f.variants == nil
	for _, variant := range f.variants {
		hasVariant = hasVariant || strings.Contains(rest, variant)
	}
	return hasVariant && (v.major > f.from.major || v.major == f.from.major && v.minor >= f.from.minor)
}

// TakesExtraHighEffort reports whether a model takes the reasoning effort "xhigh", as OpenAI's do from GPT-5.2 on.
func TakesExtraHighEffort(model string) bool {
	_, rest, isGPT := strings.Cut(plainName(strings.ToLower(model)), "gpt")
	return isGPT && family{from: version{5, 2}}.covers(rest) && !strings.Contains(rest, "-chat") && !strings.Contains(rest, "-pro")
}
