// Renew writes table.tsv and LICENSE from the newest release of LiteLLM, which it gets with pip.
// Run it with `go generate ./internal/llm/specs`.
package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const credit = "The limits and prices of models in agent-ls are an extract of model_prices_and_context_window.json\n" +
	"from LiteLLM (https://github.com/BerriAI/litellm), which has this licence:\n\n"

func main() {
	if err := renew(); err != nil {
		log.Fatal(err)
	}
}

func renew() error {
	dir, err := os.MkdirTemp("", "litellm-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// With a wheel, pip runs none of the package's code.
	pip := exec.Command("pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:", "--dest", dir, "litellm")
	pip.Stderr = os.Stderr
	if err := pip.Run(); err != nil {
		return fmt.Errorf("pip download litellm: %w", err)
	}
	wheels, _ := filepath.Glob(filepath.Join(dir, "litellm-*.whl"))
	if len(wheels) != 1 {
		return fmt.Errorf("pip left %d wheels of LiteLLM, not one", len(wheels))
	}
	wheel, err := zip.OpenReader(wheels[0])
	if err != nil {
		return err
	}
	defer func() { _ = wheel.Close() }()
	release := strings.Split(filepath.Base(wheels[0]), "-")[1]
	source, errSource := fs.ReadFile(wheel, "litellm/model_prices_and_context_window_backup.json")
	licence, errLicence := fs.ReadFile(wheel, "litellm-"+release+".dist-info/licenses/LICENSE")
	if err := errors.Join(errSource, errLicence); err != nil {
		return err
	}
	table, err := extract(source, release)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile("table.tsv", []byte(table), 0o644), os.WriteFile("LICENSE", append([]byte(credit), licence...), 0o644))
}
