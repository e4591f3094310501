package shell

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const pnpmStoreVariable = "pnpm_config_store_dir"

// pnpmFolders returns where pnpm keeps its data and its settings.
func (p Policy) pnpmFolders() (data, settings string) {
	data, settings = filepath.Join(p.Home, ".local", "share"), filepath.Join(p.Home, ".config")
	if runtime.GOOS == "darwin" {
		data, settings = filepath.Join(p.Home, "Library"), filepath.Join(p.Home, "Library", "Preferences")
	}
	data = cmp.Or(p.getenv("PNPM_HOME"), filepath.Join(cmp.Or(p.getenv("XDG_DATA_HOME"), data), "pnpm"))
	return data, filepath.Join(cmp.Or(p.getenv("XDG_CONFIG_HOME"), settings), "pnpm")
}

func (p Policy) pnpmStore() string {
	data, _ := p.pnpmFolders()
	return filepath.Join(data, "store")
}

// keepPnpmStore tells pnpm to use its usual store, unless the user has named one. pnpm picks a store by trying a hard
// link to it, which fails in a sandbox. It would then pick another store and refuse the project's existing
// node_modules.
func (j *job) keepPnpmStore() {
	p := j.Policy
	_, settings := p.pnpmFolders()
	files := []string{filepath.Join(settings, "config.yaml")}
	for _, dir := range append(ancestors(j.spec.Dir), j.spec.Dir) {
		files = append(files, filepath.Join(dir, "pnpm-workspace.yaml"))
	}
	named := cmp.Or(p.getenv(pnpmStoreVariable), p.getenv(strings.ToUpper(pnpmStoreVariable))) != "" ||
		slices.ContainsFunc(files, func(file string) bool { return strings.Contains("\n"+readSmall(file), "\nstoreDir:") })
	if !named && isDir(p.pnpmStore()) {
		j.setenv(pnpmStoreVariable, p.pnpmStore())
	}
}
