package config

import (
	"path/filepath"
	"runtime"
)

// WorkspaceFile is the name of the settings file in a workspace folder.
const WorkspaceFile = ".agent-ls.toml"

// Home returns the user's home folder, or "" where the environment names none.
func Home(getenv func(string) string) string {
	if profile := getenv("USERPROFILE"); runtime.GOOS == "windows" && profile != "" {
		return profile
	}
	return getenv("HOME")
}

// UserFile returns the path of the user's settings, or "" where there is no home folder.
func UserFile(getenv func(string) string) string {
	return xdgPath(getenv, "XDG_CONFIG_HOME", ".config", "agent-ls/config.toml")
}

// StateDir returns the folder for stored state, or "" where there is no home folder.
func StateDir(getenv func(string) string) string {
	return xdgPath(getenv, "XDG_STATE_HOME", ".local/state", "agent-ls")
}

// CacheDir returns the folder for what can be made again, or "" where there is no home folder.
func CacheDir(getenv func(string) string) string {
	return xdgPath(getenv, "XDG_CACHE_HOME", ".cache", "agent-ls")
}

// xdgPath ignores relative folders: they would resolve inside a repository, which is untrusted.
func xdgPath(getenv func(string) string, variable, underHome, name string) string {
	if dir := getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, name)
	}
	if home := Home(getenv); filepath.IsAbs(home) {
		return filepath.Join(home, underHome, name)
	}
	return ""
}
