//go:build !windows

package snapshot

import "os"

// createScratch makes a private file without a name, which therefore ends with the process.
func createScratch(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "snapshot-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
