// Package specs knows the limits, abilities and prices of hosted models. Start at Find.
//
// They come from table.tsv, which is made from LiteLLM's table (see LICENSE) by `go generate ./internal/llm/specs`.
// A model that is newer than the table gets the limits of its family, in family.go, and no price.
package specs

//go:generate go run ./renew

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// table is searched as text, and only the row that is found is parsed.
//
//go:embed table.tsv
var table string

// Spec is what is known about a model. Zero means unknown.
type Spec struct {
	// Window is the most tokens of input, and MaxOutput of one reply.
	Window, MaxOutput int
	// TextOnly and NoReasoning are set where the model is known to lack sight and reasoning.
	TextOnly, NoReasoning bool
	// Adaptive says that the model supports Anthropic's adaptive thinking.
	Adaptive bool
	Price    *Price
}

// makers are the sellers in the table that make their own models. A gateway is taken to resell at their prices.
func makers() []string {
	return []string{"anthropic", "openai", "gemini", "deepseek", "xai", "moonshot", "zai", "minimax", "mistral"}
}

// Find describes a model as a provider serves it. The provider is the name of a preset, or anything else for a gateway.
func Find(provider, model string) Spec {
	model = strings.ToLower(model)
	plain := plainName(model)
	for _, seller := range slices.Concat([]string{provider}, makers()) {
		for _, name := range []string{model, model[strings.LastIndex(model, "/")+1:], plain} {
			if _, rest, found := strings.Cut(table, "\n"+seller+"\t"+name+"\t"); found {
				row, _, _ := strings.Cut(rest, "\n")
				return parseRow(row)
			}
		}
	}
	return ofFamily(plain)
}

// decorations match what clouds and gateways put around a model's name, as in "us.anthropic.NAME-20250929-v1:0",
// "anthropic/NAME:thinking" and "NAME@default".
var decorations = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*/)?([a-z-]+\.)*|(-\d{8}|-\d{4}-\d\d-\d\d)?(-v\d+:\d+)?([:@\[].*)?$`)
})

// plainName returns the name that a model's maker has for it.
func plainName(model string) string {
	name := decorations().ReplaceAllString(model, "")
	if strings.HasPrefix(name, "claude") {
		return strings.ReplaceAll(name, ".", "-")
	}
	return name
}

// parseRow reads the columns after the seller and the name. The table's header names them.
func parseRow(row string) Spec {
	var window, output, abilities, rates, longFrom, longRates string
	columns := strings.Split(strings.TrimSpace(row), "\t")
	for i, column := range []*string{&window, &output, &abilities, &rates, &longFrom, &longRates} {
		if i < len(columns) {
			*column = columns[i]
		}
	}
	has := func(ability string) bool { return slices.Contains(strings.Split(abilities, ","), ability) }
	spec := Spec{Window: int(number(window)), MaxOutput: int(number(output))}
	spec.TextOnly, spec.NoReasoning, spec.Adaptive = has("text-only"), !has("reasons"), has("adaptive")
	if rates != "" {
		spec.Price = &Price{Rates: parseRates(rates), LongAbove: int(number(longFrom)), Long: parseRates(longRates)}
	}
	return spec
}

func parseRates(column string) Rates {
	figures := append(strings.Fields(column), "", "", "", "")
	return Rates{Input: number(figures[0]), Output: number(figures[1]), CacheRead: number(figures[2]), CacheWrite: number(figures[3])}
}

// number returns 0 for an empty column.
func number(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}
