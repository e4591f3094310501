package todo

// List returns the titles of the items that are still open.
func List(items []Item) []string {
	var titles []string
	for _, item := range items {
		if !item.Done {
			titles = append(titles, item.Title)
		}
	}
	return titles
}
