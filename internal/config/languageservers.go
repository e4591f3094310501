package config

// LanguageServer adds a language server that agent-ls may start, or changes one that it knows.
type LanguageServer struct {
	// Enabled is nil where it is not set, which means true.
	Enabled    *bool    `toml:"enabled"`
	Command    []string `toml:"command"`
	Extensions []string `toml:"extensions" check:"extension"`
	// Options are passed to the server as they are.
	Options map[string]any `toml:"options"`
}

// IsOff reports whether the user has turned the server off.
func (s LanguageServer) IsOff() bool { return s.Enabled != nil && !*s.Enabled }

func setSwitch(target **bool, value any) (fault string) {
	isOn, ok := value.(bool)
	// A mistake must not start a program that the user meant to turn off.
	*target = &isOn
	return faultUnless(ok, "must be true or false, without quotes")
}
