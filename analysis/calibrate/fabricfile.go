package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/vefkit/vefkit/netmodel/config"
)

// FabricFile returns the calibrated fabric as a commented TOML file for --fabric. The file names the nearest preset,
// the keys that differ from that preset, and every cost. It leaves out the settings of a single run, such as its jobs
// and its output.
func (r *Result) FabricFile() ([]byte, error) {
	usual, err := config.Preset(config.DefaultPreset)
	if err != nil {
		return nil, err
	}
	fabric := r.Fabric
	usual.Replay.EagerLimit = fabric.Replay.EagerLimit
	fabric.Jobs, fabric.Replay = nil, usual.Replay
	fabric.Output, fabric.Series, fabric.Packets = usual.Output, usual.Series, usual.Packets
	if err := fabric.MakePathsAbsolute(); err != nil {
		return nil, err
	}
	preset, changes, err := nearestPreset(fabric)
	if err != nil {
		return nil, err
	}
	var text, errors strings.Builder
	text.WriteString("# A fabric for --fabric, made by vef-fabric calibrate. " +
		"Replays on it differ from the measurements by:\n#\n")
	r.writeErrors(&errors)
	for line := range strings.Lines(errors.String()) {
		text.WriteString("#   " + line)
	}
	if jobs := r.Fabric.Jobs; len(jobs) > 0 && len(jobs[0].Hosts) > 0 {
		fmt.Fprintf(&text, "#\n# Those replays had job.0.hosts = %v.\n", jobs[0].Hosts)
	}
	fmt.Fprintf(&text, "\npreset = %q\n", preset)
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		line, err := toml.Marshal(map[string]any{"value": changes[key]})
		if err != nil {
			return nil, err
		}
		text.WriteString(key + strings.TrimPrefix(string(line), "value"))
	}
	text.WriteString("\n# Only jobs that have a library pay these. The measurements did not show those that are\n" +
		"# marked as kept, so they are the starting fabric's.\n[costs]\n")
	table := newTable(&text, 0)
	for _, c := range r.Costs {
		value := c.Value
		if c.Key != memoryCores {
			value = strconv.Quote(value)
		}
		fmt.Fprintf(table, "%s = %s\t# %s; %s\n", strings.TrimPrefix(c.Key, "costs."), value, c.Origin, c.meaning)
	}
	_ = table.Flush() // writing to a strings.Builder cannot fail
	return []byte(text.String()), nil
}

// nearestPreset returns the preset that differs from fabric in the fewest keys, not counting the costs, and the
// fabric's values for the keys that differ.
func nearestPreset(fabric config.Config) (name string, changes map[string]any, _ error) {
	wanted, err := keysOf(fabric)
	if err != nil {
		return "", nil, err
	}
	for _, candidate := range config.Presets() {
		preset, errPreset := config.Preset(candidate)
		has, errKeys := keysOf(preset)
		if err := cmp.Or(errPreset, errKeys); err != nil {
			return "", nil, err
		}
		differing := maps.Clone(wanted)
		maps.DeleteFunc(differing, func(key string, value any) bool {
			return strings.HasPrefix(key, "costs.") || reflect.DeepEqual(value, has[key])
		})
		if changes == nil || len(differing) < len(changes) {
			name, changes = candidate, differing
		}
	}
	return name, changes, nil
}

// keysOf returns a configuration's values by their dotted keys. The values keep their TOML types, which FabricFile
// needs in order to write them back; the package tomlfile would turn them into text.
func keysOf(c config.Config) (map[string]any, error) {
	text, err := c.TOML()
	if err != nil {
		return nil, err
	}
	var tables map[string]any
	values := map[string]any{}
	var flatten func(prefix string, table map[string]any)
	flatten = func(prefix string, table map[string]any) {
		for key, value := range table {
			if inner, isTable := value.(map[string]any); isTable {
				flatten(prefix+key+".", inner)
			} else {
				values[prefix+key] = value
			}
		}
	}
	err = toml.Unmarshal(text, &tables)
	flatten("", tables)
	return values, err
}
