//go:build unix && !linux

package search

import "os"

// reopen opens the folder again as an os.File, which can list it.
func (d *dir) reopen() (*os.File, error) {
	again, err := d.openDir(".")
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(again.fd), "."), nil
}
