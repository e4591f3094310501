package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/workspace"
)

// Policy says what a sandboxed command may touch.
type Policy struct {
	// Folders are the workspace, with links resolved.
	Folders []string
	// Protected are slash paths within each folder that a command may neither change nor make.
	Protected []string
	// Repositories are nested repositories, absolute: each is a working tree or its .git.
	Repositories []string
	// Secrets are the absolute paths of the secret files in the workspace.
	Secrets []string
	// Private are absolute files and folders to hide: key stores, our settings and our state.
	Private []string
	// Writable and Readable are the user's settings. They may start with ~, or be relative to each folder.
	Writable, Readable []string
	Home               string
	// ReadOnly is for a command that runs unasked because it only looks. It can write nothing but its
	// temporary folder, and does not see the user's files outside the workspace. It needs a full sandbox.
	ReadOnly bool
	// OnlyWritable, if set, is the one folder that may be written beside the temporary one. The workspace and the
	// shared caches are then read-only. Unlike with ReadOnly, the toolchains in the home folder stay in sight.
	OnlyWritable string
	// Env is the command's whole environment.
	Env []string
}

// access is a Policy worked out into absolute paths with no links in them. The paths need not exist.
type access struct {
	writable []string
	// readOnly and hidden win over writable, and readable wins over hidden.
	readOnly     []string
	hidden       []string
	readable     []string
	secrets      []string // the part of hidden that is the workspace's secrets
	repositories []repository
}

func (p Policy) access() access {
	a := access{repositories: p.repositories()}
	if p.ReadOnly {
		// The folders count as writable only so that they are mounted. Being read-only wins.
		a.writable, a.readOnly, p.Readable = outermost(p.Folders), slices.Clone(p.Folders), nil
	} else if p.OnlyWritable != "" {
		a.writable, a.readOnly = outermost(append(slices.Clone(p.Folders), resolve(p.OnlyWritable))), slices.Clone(p.Folders)
	} else {
		a.writable = p.writable()
	}
	for _, path := range p.expand(p.Readable) {
		a.readable = append(a.readable, resolve(path))
	}
	for _, path := range p.protectedPaths() {
		a.readOnly = append(a.readOnly, resolve(path))
	}
	for _, tree := range p.nestedTrees() {
		a.readOnly = append(a.readOnly, resolve(filepath.Join(tree, ".git")))
	}
	for _, repo := range a.repositories {
		a.readOnly = append(a.readOnly, repo.gitDir, repo.commonDir)
		a.readOnly = append(a.readOnly, repo.pathsThatGitRuns(p.Folders)...)
	}
	for i, path := range slices.Concat(p.Secrets, p.Private, p.registryTokens()) {
		path = resolve(path)
		if withinAny(path, a.readable) {
			// What the user made readable must still not be changed. Secrets in a readable folder are the exception: each
			// would need a mount, and such a folder may hold thousands of test keys.
			if i >= len(p.Secrets) || slices.Contains(a.readable, path) {
				a.readOnly = append(a.readOnly, path)
			}
			continue
		}
		a.hidden = append(a.hidden, path)
		if i < len(p.Secrets) {
			a.secrets = append(a.secrets, path)
		}
	}
	a.readOnly, a.hidden = outermost(a.readOnly), outermost(a.hidden)
	return a
}

// protectedPaths returns .git and the protected names of each folder, with no link resolved.
func (p Policy) protectedPaths() []string {
	var paths []string
	for _, folder := range p.Folders {
		for _, name := range append([]string{".git"}, p.Protected...) {
			paths = append(paths, filepath.Join(folder, filepath.FromSlash(name)))
		}
	}
	return paths
}

// displayName shortens a path for a hint: it is relative to its workspace folder, or else starts with ~.
func (p Policy) displayName(path string) string {
	for _, folder := range p.Folders {
		if within(path, folder) && path != folder {
			return filepath.ToSlash(path[len(folder)+1:])
		}
	}
	if within(path, p.Home) {
		return "~" + filepath.ToSlash(path[len(p.Home):])
	}
	return path
}

func (p Policy) listNames(paths []string) string {
	var names []string
	for _, path := range paths {
		names = append(names, p.displayName(path))
	}
	return workspace.ListNames(names)
}

// writable returns the workspace folders, the caches and the folders that the user made writable.
func (p Policy) writable() []string {
	roots := slices.Clone(p.Folders)
	extra := append(p.expand(p.Writable), p.caches()...)
	slices.SortFunc(extra, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	for _, path := range extra {
		// If commands can write a folder above this path, an earlier one could have left a link there that leads anywhere.
		couldBeRedirected := slices.ContainsFunc(ancestors(path), func(dir string) bool { return withinAny(resolve(dir), roots) })
		if !couldBeRedirected && exists(path) {
			roots = append(roots, resolve(path))
		}
	}
	return outermost(roots)
}

// registryTokens are the files in which the tools that commands run keep the user's credentials.
func (p Policy) registryTokens() []string {
	paths := p.expand([]string{"~/.npmrc", "~/.netrc", "~/.pypirc", "~/.git-credentials", "~/.m2/settings-security.xml"})
	if cargo := p.cargoHome(); filepath.IsAbs(cargo) {
		paths = append(paths, filepath.Join(cargo, "credentials"), filepath.Join(cargo, "credentials.toml"))
	}
	paths = append(paths, filepath.Join(p.gradleHome(), "gradle.properties"))
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) })
}

// expand turns paths from the settings into absolute ones.
func (p Policy) expand(settings []string) []string {
	var paths []string
	for _, path := range settings {
		switch {
		case path == "":
		case path == "~" || strings.HasPrefix(path, "~/"):
			if p.Home != "" {
				paths = append(paths, filepath.Join(p.Home, path[1:]))
			}
		case filepath.IsAbs(path):
			paths = append(paths, filepath.Clean(path))
		default:
			for _, folder := range p.Folders {
				paths = append(paths, filepath.Join(folder, path))
			}
		}
	}
	return paths
}
