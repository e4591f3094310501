// Package text works on plain text in memory. It does no I/O of its own, and all offsets are in bytes.
//
// Start with [Edit], the form in which every change is described. The rest is in four groups:
//
//   - [Replace] turns a model's search-and-replace request into edits.
//   - [Diff] finds the edits between two texts, [Unified] prints them, and [Locate] finds their places in a text
//     that has changed since.
//   - [Rope] holds an open document, and converts between offsets and LSP positions.
//   - [Decode] and [Format] convert between a file's bytes and its text, and keep its encoding.
package text
