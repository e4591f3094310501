package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
)

// NonBlocking is no flag here, as Windows has no FIFOs among its files.
const NonBlocking = 0

// keepOwner has nothing to do: a new file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) {}

func renameBetween(fromDir *os.Root, fromName string, toDir *os.Root, toName string) error {
	return os.Rename(filepath.Join(fromDir.Name(), fromName), filepath.Join(toDir.Name(), toName))
}
