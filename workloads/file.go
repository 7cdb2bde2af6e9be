package workloads

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/support/tomlfile"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

const maxFileMiB = 1

const componentRemedy = "start each with a line [[component]], and give it a kind"

// Load reads the Spec of a mix from a TOML file. Paths in the file are relative to the file's folder. The errors of
// Load and of [Spec.Generate] give the line of the key at fault, or else the line of its component.
func Load(path string) (*Spec, error) {
	file, err := tomlfile.Read(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	shared, tables, err := groupByComponent(file)
	if err != nil {
		return nil, err
	}
	s := &Spec{seed: defaultSeed, path: path, shared: values{}}
	for _, e := range shared {
		if err := s.set(e.Key, valueOf(e)); err != nil {
			return nil, e.Errorf("%w", err)
		}
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s: the mix has no component: %s", path, componentRemedy)
	} else if len(tables) > script.MaxComponents {
		excess := tables[script.MaxComponents].header
		return nil, excess.Errorf("the mix has %d components, and the limit is %d", len(tables), script.MaxComponents)
	}
	for i, table := range tables {
		d, err := table.describe(i + 1)
		if err != nil {
			return nil, err
		}
		s.components = append(s.components, d)
	}
	return s, nil
}

// A componentTable is one [[component]] of a mix's file.
type componentTable struct {
	header  tomlfile.Entry
	entries []tomlfile.Entry // with their keys relative to the table
}

// groupByComponent splits a file's entries into the mix's own and those of each component. It refuses any other table.
func groupByComponent(file tomlfile.Document) (shared []tomlfile.Entry, tables []*componentTable, _ error) {
	byKey := map[string]*componentTable{}
	for _, header := range file.Tables {
		index, inArray := strings.CutPrefix(header.Key, "component.")
		if _, err := strconv.Atoi(index); err != nil || !inArray {
			return nil, nil, header.Errorf("%s is a table: a mix has only its own keys and [[component]] tables of "+
				"plain values", header.Key[strings.LastIndex(header.Key, ".")+1:])
		}
		byKey[header.Key] = &componentTable{header: header}
		tables = append(tables, byKey[header.Key])
	}
	lines := map[string]int{} // by folded key, since fan-in and fan_in are one key
	for _, e := range file.Entries {
		if line, ok := lines[wording.Fold(e.Key)]; ok {
			const twice = "%s is given twice, here and in another spelling on line %d: keep one"
			return nil, nil, e.Errorf(twice, e.Key, line)
		}
		lines[wording.Fold(e.Key)] = e.Line
		switch parts := strings.SplitN(e.Key, ".", 3); {
		case e.Key == "component":
			return nil, nil, e.Errorf("the components must be tables: %s", componentRemedy)
		case len(parts) == 1:
			shared = append(shared, e)
		case len(parts) == 3 && byKey[parts[0]+"."+parts[1]] != nil:
			table := byKey[parts[0]+"."+parts[1]]
			e.Key = parts[2]
			table.entries = append(table.entries, e)
		default:
			return nil, nil, e.Errorf("the key %q belongs in its component", e.Key)
		}
	}
	return shared, tables, nil
}

// describe checks the table's kind and keys, and returns its description. number is the component's position in the
// file, from 1, for errors.
func (t *componentTable) describe(number int) (*description, error) {
	kind := t.header
	var parameters []tomlfile.Entry
	for _, e := range t.entries {
		if wording.Fold(e.Key) == "kind" {
			kind = e
		} else {
			parameters = append(parameters, e)
		}
	}
	d, err := describe(kind.Value)
	if err != nil {
		return nil, kind.Errorf("component %d: %w", number, err)
	}
	d.line = t.header.Line
	for i, e := range parameters {
		if err := d.set(e.Key, valueOf(e)); err != nil {
			return nil, e.Errorf("component %d: %w", number, err)
		}
		if len(d.values) == i { // the key has replaced an earlier one's value
			return nil, e.Errorf("component %d: %s is also given by another of its names: keep one", number, e.Key)
		}
	}
	return d, nil
}

// valueOf returns an entry's value as the text that a flag would have, with the place where it was written.
func valueOf(e tomlfile.Entry) param.Value {
	text := strings.TrimSpace(e.Value)
	if e.Items != nil {
		var items []string
		for _, item := range e.Items {
			items = append(items, strings.TrimSpace(item.Value))
		}
		text = strings.Join(items, ",")
	}
	if len(e.Items) == 1 && wording.Fold(e.Key[strings.LastIndex(e.Key, ".")+1:]) == "hosts" {
		text += "," // a list of one host, and not a count
	}
	return param.Value{Text: text, Dir: filepath.Dir(e.File), File: e.File, Line: e.Line}
}
