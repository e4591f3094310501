package todo

import (
	"fmt"
	"strconv"
	"strings"
)

// Load reads one item from each line. The columns are "open" or "done", the title and an optional priority, with tabs
// between them.
func Load(text string) ([]Item, error) {
	var items []Item
	for i, line := range strings.Split(text, "\n") {
		if line == "" {
			continue
		}
		columns := strings.Split(line, "\t")
		if len(columns) != 2 && len(columns) != 3 {
			return nil, fmt.Errorf("line %d has %d columns", i+1, len(columns))
		}
		item := Item{Title: columns[1], Done: columns[0] == "done"}
		if len(columns) == 3 {
			priority, err := strconv.Atoi(columns[2])
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			item.Priority = priority
		}
		items = append(items, item)
	}
	return items, nil
}

// Save writes what Load reads.
func Save(items []Item) string {
	var text strings.Builder
	for _, item := range items {
		state := "open"
		if item.Done {
			state = "done"
		}
		fmt.Fprintf(&text, "%s\t%s", state, item.Title)
		if item.Priority != 0 {
			fmt.Fprintf(&text, "\t%d", item.Priority)
		}
		text.WriteString("\n")
	}
	return text.String()
}
