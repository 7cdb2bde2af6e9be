package provenance

import (
	"fmt"
	"os"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/netmodel"
)

// A savedExternal is what a configuration's file says of its run's external switches.
type savedExternal struct{ path, description string }

// addExternal notes the comment with which the config.toml of a run with external switches starts. Unlike run.json,
// that goes along when the file is copied out of its folder. A pipe cannot be read twice, and is left alone.
func (in *Inputs) addExternal(configPath string) {
	path := ConfigPath(configPath)
	if isStream(path) {
		return
	}
	text, _ := os.ReadFile(path) // loading the configuration has reported any error
	first, _, _ := strings.Cut(string(text), "\n")
	if description, found := strings.CutPrefix(first, files.ExternalComment); found {
		in.external = append(in.external, savedExternal{configPath, strings.TrimSpace(description)})
	}
}

// CheckExternal returns a warning for each saved run whose external switches were not those of the new run. now is nil
// if that has none.
func (in *Inputs) CheckExternal(now *netmodel.External) (warnings []string) {
	for _, saved := range in.external {
		const was = "%s is from a run with external switches (%s), "
		if now == nil {
			warnings = append(warnings, fmt.Sprintf(was+"but this run has only built-in ones, so it is not the same: "+
				"to repeat it, give vef-replay the program with --external", saved.path, saved.description))
		} else if now.String() != saved.description {
			warnings = append(warnings, fmt.Sprintf(was+"but this run has others, so the results may differ",
				saved.path, saved.description))
		}
	}
	return warnings
}
