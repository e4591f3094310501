// Package todo keeps a list of things to do.
package todo

// Item is one thing to do.
type Item struct {
	Title string
	Done  bool
}
