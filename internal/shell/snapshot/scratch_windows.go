package snapshot

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createScratch makes a file that the system deletes when the process ends.
func createScratch(dir string) (*os.File, error) {
	path := filepath.Join(dir, "snapshot-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
