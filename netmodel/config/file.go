package config

import (
	"embed"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/vefkit/vefkit/netmodel/internal/textfile"
)

//go:embed presets/*.toml
var presets embed.FS

// DefaultPreset is where a configuration starts unless it names another.
const DefaultPreset = "infiniband"

const maxFileBytes = 64 << 20

// Presets lists the names that [Preset] knows.
func Presets() []string {
	files, _ := presets.ReadDir("presets") // embedded, so it cannot fail
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	return names
}

// Preset returns the built-in configuration of the given name.
func Preset(name string) (Config, error) {
	c := base()
	text, err := presets.ReadFile("presets/" + strings.ToLower(name) + ".toml")
	if err != nil {
		return c, fmt.Errorf("there is no preset %q: the presets are %s", name, strings.Join(Presets(), ", "))
	}
	err = c.apply(text, name)
	return c, err
}

// Load applies the keys of a TOML file on top of c. If the file has a key
// "preset", it starts from that preset instead. The files that it names are relative
// to it.
func (c *Config) Load(path string) error {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return err
	}
	return c.apply([]byte(text), path)
}

func (c *Config) apply(text []byte, path string) error {
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path += ":" + strconv.Itoa(line)
		}
		return fmt.Errorf(`%s: %w (a line looks like: rate = "100Gbps", with quotes around names and quantities)`, path, err)
	}
	values := map[string]string{}
	err := flatten("", tree, values)
	if len(values) == 0 {
		err = errors.New("the file sets no key: copy it again, or leave it out")
	}
	if name, ok := values["preset"]; ok && err == nil {
		delete(values, "preset")
		*c, err = Preset(name)
	}
	for _, key := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(values))), KeyOrder) {
		if err != nil {
			break
		}
		value := values[key]
		if namesFile(key) && !slices.Contains([]string{"", "-", "none", "auto"}, strings.ToLower(value)) && !filepath.IsAbs(value) {
			value = filepath.Join(filepath.Dir(path), value)
		}
		err = c.Set(key, value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// MakePathsAbsolute does so for the fabric's files, so that [Config.TOML] can be saved anywhere.
func (c *Config) MakePathsAbsolute() (err error) {
	for _, path := range []*string{&c.Topology.Path, &c.Topology.Routes, &c.Topology.SL2VL} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return err
}

func namesFile(key string) bool {
	return strings.HasSuffix(key, ".trace") || slices.Contains([]string{"topology.path", "topology.routes", "topology.sl2vl"}, key)
}

// flatten adds the leaves of a decoded TOML value to values, by dotted key in
// lower case. An array of tables is numbered from 0.
func flatten(key string, value any, values map[string]string) error {
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if err := flatten(strings.TrimPrefix(key+"."+strings.ToLower(name), "."), v[name], values); err != nil {
				return err
			}
		}
		return nil
	case []any:
		items, tables := make([]string, len(v)), map[string]any{}
		for i, item := range v {
			if table, ok := item.(map[string]any); ok {
				tables[strconv.Itoa(i)] = table
			}
			items[i] = fmt.Sprint(item)
		}
		if len(v) > 0 && len(tables) == len(v) {
			return flatten(key, tables, values)
		}
		value = strings.Join(items, ",")
	}
	if _, ok := values[key]; ok {
		return fmt.Errorf("%s is given twice: keep one", key)
	}
	values[key] = fmt.Sprint(value)
	return nil
}

// TOML prints every key, in a form that [Config.Load] reads back.
func (c Config) TOML() ([]byte, error) {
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
		text = append(text, line...)
	}
	return text, nil
}
