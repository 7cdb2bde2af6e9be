package workloads

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/vefkit/vefkit/vef/support/textfile"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

const maxFileMiB = 1

// Load reads the Spec of a mix from a TOML file. Paths in it are relative to it.
func Load(path string) (*Spec, error) {
	text, err := textfile.Read(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path += ":" + strconv.Itoa(line)
		}
		return nil, fmt.Errorf(`%s: %w (a line looks like: size = "500kB", with quotes around names and quantities)`, path, err)
	}
	s := &Spec{seed: defaultSeed, path: path, shared: values{}}
	if err := s.read(tree); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s *Spec) read(tree map[string]any) error {
	const remedy = "start each with a line [[component]], and give it a kind"
	err := eachKey(tree, func(key string, value any) error {
		if param.Fold(key) != "component" {
			return s.setScalar(key, value, func(key string, v param.Value) error {
				if strings.Contains(key, ".") {
					return fmt.Errorf("the key %q belongs in its component", key)
				}
				return s.set(key, v)
			})
		}
		tables, _ := value.([]any)
		for i, table := range tables {
			keys, _ := table.(map[string]any)
			if err := s.readComponent(keys); err != nil {
				return fmt.Errorf("component %d: %w", i+1, err)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(s.components) == 0:
		return errors.New("the mix has no component: " + remedy)
	case len(s.components) > script.MaxComponents:
		return fmt.Errorf("the mix has %d components, and the limit is %d", len(s.components), script.MaxComponents)
	}
	return nil
}

func (s *Spec) readComponent(keys map[string]any) error {
	var kind string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if param.Fold(key) == "kind" {
			kind = fmt.Sprint(keys[key])
		}
	}
	d, err := describe(kind)
	if err != nil {
		return err
	}
	s.components = append(s.components, d)
	return eachKey(keys, func(key string, value any) error {
		if param.Fold(key) == "kind" {
			return nil
		}
		before := len(d.values)
		err := s.setScalar(key, value, d.set)
		if err == nil && len(d.values) == before {
			err = fmt.Errorf("%s is also given by another of its names: keep one", key)
		}
		return err
	})
}

// eachKey visits a table in the order of its keys, which must differ in more than case.
func eachKey(table map[string]any, visit func(key string, value any) error) error {
	seen := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if other, ok := seen[param.Fold(key)]; ok {
			return fmt.Errorf("both %s and %s are given: write it one way", other, key)
		}
		seen[param.Fold(key)] = key
		if err := visit(key, table[key]); err != nil {
			return err
		}
	}
	return nil
}

// setScalar passes a TOML value on as the text that a flag would have.
func (s *Spec) setScalar(key string, value any, set func(string, param.Value) error) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var words []string
	for _, item := range items {
		switch item := item.(type) {
		case map[string]any:
			return fmt.Errorf("%s is a table: a mix has only its own keys and [[component]] tables of plain values", key)
		case float64:
			words = append(words, strconv.FormatFloat(item, 'f', -1, 64))
		default:
			words = append(words, strings.TrimSpace(fmt.Sprint(item)))
		}
	}
	if isList && len(words) == 1 && param.Fold(key) == "hosts" {
		words = append(words, "") // a list of one host, and not a count
	}
	return set(key, param.Value{Text: strings.Join(words, ","), Dir: filepath.Dir(s.path)})
}
