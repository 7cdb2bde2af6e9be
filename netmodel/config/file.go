package config

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/vefkit/vefkit/vef/support/realpath"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

//go:embed presets/*.toml
var presets embed.FS

// MaxFileMiB is the limit on the size of a configuration's file. It holds the most jobs, each with a path of 4,096
// bytes, and the most hosts that their lists can name.
const MaxFileMiB = 512

// DefaultPreset is where a configuration starts unless it names another.
const DefaultPreset = "infiniband"

// Presets lists the names that [Preset] knows.
func Presets() []string {
	files, _ := presets.ReadDir("presets") // embedded, so it cannot fail
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	return names
}

// IsPreset reports whether [Fabric] takes a name for that of a preset, and not of a file.
func IsPreset(name string) bool { return slices.Contains(Presets(), strings.ToLower(name)) }

// Preset returns the built-in configuration of the given name.
func Preset(name string) (Config, error) {
	c := base()
	text, err := presets.ReadFile("presets/" + strings.ToLower(name) + ".toml")
	if err != nil {
		return c, fmt.Errorf("there is no preset %q: the presets are %s", name, strings.Join(Presets(), ", "))
	}
	file, err := tomlfile.Parse(text, name)
	if err == nil {
		err = c.Apply(file.Entries...)
	}
	return c, err
}

// Fabric returns the preset of the given name, or else the file of that name on top of the default preset.
func Fabric(presetOrFile string) (Config, error) {
	if c, err := Preset(presetOrFile); err == nil {
		return c, nil
	}
	c, err := Preset(DefaultPreset)
	if err == nil {
		err = c.Load(presetOrFile)
	}
	if errors.Is(err, fs.ErrNotExist) {
		names := strings.Join(Presets(), ", ")
		err = fmt.Errorf("%s is neither a file nor a preset: the presets are %s", presetOrFile, names)
	}
	if errors.Is(err, tomlfile.ErrSyntax) && !strings.EqualFold(filepath.Ext(presetOrFile), ".toml") {
		err = fmt.Errorf("%w; if it is a topology's file, set topology.path=%s instead", err, presetOrFile)
	}
	return c, err
}

// Load applies the keys of a TOML file on top of c. If the file has the key "preset", it starts from that preset
// instead. If it names the link of its first event, its events replace those of c. Paths in the file are relative to
// the file.
func (c *Config) Load(path string) error {
	file, err := tomlfile.Read(path, MaxFileMiB)
	if err != nil {
		return err
	}
	entries := file.Entries
	if i := slices.IndexFunc(entries, func(e tomlfile.Entry) bool { return e.Key == "preset" }); i >= 0 {
		*c, err = Preset(entries[i].Value)
		if err != nil {
			return entries[i].Errorf("%w", err)
		}
		entries = slices.Delete(entries, i, i+1)
	}
	// Merged by their numbers, the events of two files would give one link the state that was meant for another.
	namesFirstLink := func(e tomlfile.Entry) bool { return normalKey(e.Key) == linkEventPrefix+"0.link" }
	if slices.ContainsFunc(entries, namesFirstLink) {
		c.Link.Events = nil
	}
	return c.Apply(migrate(entries)...)
}

// Paths returns the fields that name the files which a replay reads besides its traces: the fabric's, and the jobs'
// maps. Those that are not set are empty. Changing them does not affect earlier copies of c.
func (c *Config) Paths() []*string {
	paths := []*string{&c.Topology.Path, &c.Topology.Routes, &c.Topology.SL2VL}
	c.Jobs = slices.Clone(c.Jobs)
	for i := range c.Jobs {
		paths = append(paths, &c.Jobs[i].Map)
	}
	return paths
}

// MakePathsAbsolute makes the [Config.Paths] absolute, so that [Config.TOML] can be saved anywhere.
func (c *Config) MakePathsAbsolute() (err error) {
	for _, path := range c.Paths() {
		if *path != "" && err == nil {
			*path, err = realpath.Abs(*path)
		}
	}
	return err
}

// TOML prints the configuration in a form that [Config.Load] reads back. It has every key, except for the topologies'
// sizes that are not set. It refuses a configuration that is past the limits of what Load reads.
func (c Config) TOML() ([]byte, error) {
	if err := c.checkSavable(); err != nil {
		return nil, err
	}
	var text []byte
	section := ""
	for _, s := range c.settings() {
		if s.topologies() != nil && s.isUnset() {
			continue
		}
		dot := strings.LastIndex(s.key(), ".")
		if dot >= 0 && s.key()[:dot] != section {
			section = s.key()[:dot]
			text = fmt.Appendf(text, "\n[%s]\n", section)
		}
		line, err := toml.Marshal(map[string]any{s.key()[dot+1:]: s.value()})
		if err != nil {
			return nil, err
		}
		if len(line) > tomlfile.MaxLineMiB<<20 {
			return nil, fmt.Errorf("%s is over the limit of %d MiB for a line of a file: shorten it",
				s.key(), tomlfile.MaxLineMiB)
		}
		text = append(text, line...)
	}
	if len(text) > MaxFileMiB<<20 {
		return nil, fmt.Errorf("the configuration is over the limit of %d MiB for its file: shorten its lists",
			MaxFileMiB)
	}
	return text, nil
}

// checkSavable refuses more jobs, or more hosts in lists, than a file may give. Only keys are held to those limits
// before: a replay adds a job for each further trace, and each call of [Config.Apply] counts the hosts anew.
func (c *Config) checkSavable() error {
	if len(c.Jobs) > maxJobs {
		return fmt.Errorf("there are %d jobs, and a saved configuration holds at most %d: replay fewer traces",
			len(c.Jobs), maxJobs)
	}
	listed := 0
	for _, j := range c.Jobs {
		listed += j.listedHosts()
	}
	for _, t := range c.Host.Types {
		listed += len(t.Hosts)
	}
	for _, r := range c.Regions {
		listed += r.listedNodes()
	}
	if listed > maxListed {
		return errTooManyListed
	}
	return nil
}
