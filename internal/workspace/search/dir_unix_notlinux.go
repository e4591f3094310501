//go:build unix && !linux

package search

import "os"

// reopen returns the folder as an os.File, with which readdir_other.go lists it on macOS and the BSDs.
// The file gets a descriptor of its own, because closing it must leave d open.
func (d *dir) reopen() (*os.File, error) {
	again, err := d.openDir(".")
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(again.fd), "."), nil
}
