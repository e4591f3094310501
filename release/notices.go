package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/text/markdown"
)

// writeNotices gathers the licence of Go, of the table of models, and of every module that the binary links on any system.
func writeNotices() error {
	goroot, err := output(nil, "go", "env", "GOROOT")
	if err != nil {
		return err
	}
	dirs := map[string]string{"Go": strings.TrimSpace(string(goroot)), "LiteLLM's table of models": "internal/llm/specs"}
	for _, goos := range []string{"linux", "darwin", "windows"} {
		const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}"
		list, err := output([]string{"GOOS=" + goos, "CGO_ENABLED=0"}, "go", "list", "-deps", "-f", format, "./cmd/agent-ls")
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(list)) {
			if module, dir, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
				dirs[module] = dir
			}
		}
	}
	notices := "# Third-party notices\n\nThe agent-ls binary includes the following software.\n"
	for _, module := range slices.Sorted(maps.Keys(dirs)) {
		licences := licencesIn(dirs[module])
		// Some distributions keep Go's licence beside its folder.
		if licences == "" && module == "Go" {
			licences = licencesIn(filepath.Dir(dirs[module]))
		}
		if licences == "" {
			return fmt.Errorf("%s has no licence file in %s", module, dirs[module])
		}
		notices += "\n## " + module + "\n\n" + licences
	}
	return os.WriteFile("THIRD_PARTY_NOTICES.md", []byte(notices), 0o644)
}

func licencesIn(dir string) (quoted string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		isLicence := slices.ContainsFunc([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE", "PATENTS"}, func(prefix string) bool {
			return strings.HasPrefix(strings.ToUpper(entry.Name()), prefix)
		})
		if !isLicence {
			continue
		}
		if content, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil {
			quoted += markdown.Quote("text", string(content))
		}
	}
	return quoted
}
