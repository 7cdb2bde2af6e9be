// Package study runs many replays that one file describes, and gathers their results in tables
// and figures. It also searches for the best hosts of an uneven cluster. docs/studies.md and
// docs/selection.md describe the file and what is written.
//
// A sweep takes three steps, which may be done by different processes on different machines:
// [Study.Plan] checks every run and leaves an order for each that is not yet done, [Work]
// carries out one order, and [Collect] gathers whatever is there.
package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

type entry = config.Entry

// A Study is a set of runs: each of its variants, with every combination of the values that vary.
type Study struct {
	path      string
	base      []entry
	variants  []variant
	axes      []entry // each has the values as its Items
	plots     []plotEntries
	alone     bool
	selection []entry
}

type variant struct {
	name     string
	settings []entry
}

// The keys of a run that are not the configuration's, and the parameter that names a variant.
const (
	fabricKey      = "fabric"
	tracesKey      = "traces"
	workloadPrefix = "workload."
	seedKey        = "seed"
	variantKey     = "variant"
)

// Load reads a study file. Paths in it are relative to it.
func Load(path string) (*Study, error) {
	entries, err := config.ReadEntries(path)
	if err != nil {
		return nil, err
	}
	s := &Study{path: path}
	for _, e := range entries {
		if err := s.read(e); err != nil {
			return nil, err
		}
	}
	return s, s.checkVariants()
}

func (s *Study) read(e entry) (err error) {
	whole := e.Key
	section, rest, inSection := strings.Cut(whole, ".")
	if section == "workloads" || section == "variants" || section == "plots" {
		section = strings.TrimSuffix(section, "s")
	}
	e.Key = rest
	switch {
	case whole == fabricKey || whole == tracesKey || whole == seedKey:
		e.Key = whole
		s.base = append(s.base, e)
	case whole == "alone":
		s.alone, err = strconv.ParseBool(e.Value)
		if err != nil {
			return e.Errorf("alone is %q, but must be true or false", e.Value)
		}
	case inSection && section == "workload":
		e.Key = workloadPrefix + rest
		s.base = append(s.base, e)
	case inSection && section == "set":
		s.base = append(s.base, e)
	case inSection && section == "vary":
		return s.addAxis(e)
	case inSection && section == "select":
		s.selection = append(s.selection, e)
	case inSection && section == "plot":
		plot := numbered(&s.plots, &e)
		*plot = append(*plot, e)
	case inSection && section == "variant":
		if v := numbered(&s.variants, &e); e.Key == "name" {
			v.name = strings.TrimSpace(e.Value)
		} else {
			v.settings = append(v.settings, e)
		}
	default:
		return e.Errorf("unknown key %q: a study has fabric, traces, seed and alone, and the tables [set], [vary], [select], "+
			"[[workload]], [[variant]] and [[plot]]; a key of the configuration goes under [set]", whole)
	}
	return nil
}

// maxTables bounds the workloads, the variants and the plots.
const maxTables = 10_000

// cutNumber splits a key such as 2.load.
func cutNumber(key string) (n int, rest string, ok bool) {
	digits, rest, ok := strings.Cut(key, ".")
	n, err := strconv.Atoi(digits)
	if !ok || err != nil || n < 0 || n >= maxTables {
		return 0, key, false
	}
	return n, rest, true
}

// numbered takes the number off an entry of an array of tables, and returns that item. A lone table is the first.
func numbered[T any](list *[]T, e *entry) *T {
	var n int
	n, e.Key, _ = cutNumber(e.Key)
	*list = append(*list, make([]T, max(n+1-len(*list), 0))...)
	return &(*list)[n]
}

func (s *Study) checkVariants() error {
	for i, v := range s.variants {
		if v.name == "" {
			return fmt.Errorf(`%s: variant %d has no name: start it with a line [[variant]], and then name = "..."`, s.path, i+1)
		}
		if slices.ContainsFunc(s.variants[:i], func(other variant) bool { return other.name == v.name }) {
			return fmt.Errorf("%s: two variants are named %q: give each a name of its own", s.path, v.name)
		}
		for _, e := range v.settings {
			if slices.ContainsFunc(s.axes, hasKey(e.Key)) {
				return e.Errorf("%s is both varied and set by the variant %q: keep one of the two", e.Key, v.name)
			}
		}
	}
	return nil
}

func hasKey(key string) func(entry) bool { return func(e entry) bool { return e.Key == key } }

func normalKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

// addAxis replaces one of the same key.
func (s *Study) addAxis(e entry) error {
	if e.Items == nil {
		e.Items = []entry{e}
		if e.Key != seedKey && e.File != "" {
			return e.Errorf("%s is varied, but has no list of values: write them in [ ], or move it under [set]", e.Key)
		}
	}
	var values []entry
	seen := map[string]bool{}
	for _, item := range e.Items {
		texts := []string{item.Value}
		if seeds, err := unit.ParseList(item.Value); e.Key == seedKey && err == nil {
			if len(seeds) > maxRuns {
				return e.Errorf("seed has %d values, and a study at most %d runs: list fewer", len(seeds), maxRuns)
			}
			texts = texts[:0]
			for _, seed := range seeds {
				texts = append(texts, strconv.Itoa(seed))
			}
		}
		for _, text := range texts {
			item.Key, item.Value = e.Key, strings.TrimSpace(text)
			if seen[item.Value] {
				return e.Errorf("%s has the value %q twice: keep one", e.Key, item.Value)
			}
			values, seen[item.Value] = append(values, item), true
		}
	}
	e.Items = values
	if len(values) == 0 {
		return e.Errorf("%s is varied over no value: list some, or leave it out", e.Key)
	}
	if i := slices.IndexFunc(s.axes, hasKey(e.Key)); i >= 0 {
		s.axes[i] = e
	} else {
		s.axes = append(s.axes, e)
	}
	return nil
}

// Set gives a key one value in every run, whatever the file says. Paths are relative to the working folder.
func (s *Study) Set(key, value string) error {
	e := entry{Key: normalKey(key), Value: strings.TrimSpace(value)}
	switch section, _, _ := strings.Cut(e.Key, "."); {
	case section == "alone" || section == "select":
		return s.read(e)
	case e.Key == variantKey || slices.ContainsFunc(s.axes, hasKey(e.Key)): // it stays a column, for the plots
		return s.Vary(e.Key, e.Value)
	}
	s.base = append(s.base, e)
	s.unsetInVariants(e.Key)
	return nil
}

// Vary gives a key these values in turn, whatever the file says. With the key "variant" it keeps the variants so named.
func (s *Study) Vary(key string, values ...string) error {
	key = normalKey(key)
	if key == variantKey {
		return s.keepVariants(values)
	}
	axis := entry{Key: key, Items: []entry{}}
	for _, value := range values {
		axis.Items = append(axis.Items, entry{Value: value})
	}
	s.unsetInVariants(key)
	return s.addAxis(axis)
}

func (s *Study) unsetInVariants(key string) {
	for i := range s.variants {
		s.variants[i].settings = slices.DeleteFunc(s.variants[i].settings, hasKey(key))
	}
}

func (s *Study) keepVariants(names []string) error {
	var kept []variant
	for _, name := range names {
		i := slices.IndexFunc(s.variants, func(v variant) bool { return v.name == strings.TrimSpace(name) })
		if i < 0 {
			var known []string
			for _, v := range s.variants {
				known = append(known, strconv.Quote(v.name))
			}
			return fmt.Errorf("no variant is named %q: %s has %s", name, s.path, cmp.Or(strings.Join(known, ", "), "none"))
		}
		kept = append(kept, s.variants[i])
	}
	s.variants = kept
	if len(kept) == 0 {
		return errors.New("no variant is kept: name some")
	}
	return s.checkVariants()
}
