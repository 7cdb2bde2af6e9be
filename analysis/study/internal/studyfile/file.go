// Package studyfile reads a study's TOML file, and expands it into the runs that it describes.
// Sweeps and the selection of hosts both start from it. docs/studies.md describes the file.
package studyfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

type entry = tomlfile.Entry

// A File is a study, which is a set of runs: each of its variants, with every combination of the values that vary.
type File struct {
	// Path is the file's path, as it was given to Load.
	Path string
	// Alone says that each job also runs by itself, for its slowdown from sharing.
	Alone bool
	// Plots holds the keys of each [[plot]], and Selection those of [select]. Neither has been checked.
	Plots     [][]tomlfile.Entry
	Selection []tomlfile.Entry

	base     []entry // the keys that all runs share
	variants []variant
	axes     []entry // the keys that vary, each with its values as Items
	places   []entry // every key and table of the file, by line, with sections in the singular
}

// A variant is a [[variant]] table: a named set of keys that change together.
type variant struct {
	name     string
	settings []entry
	place    entry // of its name
}

// The keys of a run that are not the configuration's, and the parameter that names a variant.
const (
	FabricKey      = "fabric"
	tracesKey      = "traces"
	WorkloadPrefix = "workload."
	SeedKey        = "seed"
	VariantKey     = "variant"
)

// maxFileMiB is the limit on the size of a study's file.
const maxFileMiB = 4

// Load reads a study file. Paths in it are relative to it.
func Load(path string) (*File, error) {
	document, err := tomlfile.Read(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path}
	for _, e := range slices.Concat(document.Tables, document.Entries) {
		e.Key = singular(e.Key)
		f.places = append(f.places, e)
	}
	slices.SortStableFunc(f.places, func(a, b entry) int { return a.Line - b.Line })
	for _, e := range document.Entries {
		if err := f.read(e); err != nil {
			return nil, err
		}
	}
	return f, f.checkVariants()
}

// singular accepts [[workloads]], [[variants]] and [[plots]], by taking the s off the first part of such a key.
func singular(key string) string {
	for _, section := range []string{"workload", "variant", "plot"} {
		if isUnder(key, section+"s") {
			return section + key[len(section)+1:]
		}
	}
	return key
}

func unknownKey(at entry, key string) error {
	return at.Errorf("unknown key %q: a study has fabric, traces, seed and alone, and the tables [set], [vary], "+
		"[select], [[workload]], [[variant]] and [[plot]]; a key of the configuration goes under [set]", key)
}

// read files one key under the part of the study that its section names.
func (f *File) read(e entry) (err error) {
	whole := e.Key
	section, rest, inSection := strings.Cut(singular(whole), ".")
	e.Key = rest
	switch {
	case whole == FabricKey || whole == tracesKey || whole == SeedKey:
		e.Key = whole
		f.base = append(f.base, e)
	case whole == "alone":
		f.Alone, err = strconv.ParseBool(e.Value)
		if err != nil {
			return e.Errorf("alone is %q, but must be true or false", e.Value)
		}
	case inSection && section == "workload":
		e.Key = WorkloadPrefix + rest
		f.base = append(f.base, e)
	case inSection && section == "set":
		f.base = append(f.base, e)
	case inSection && section == "vary":
		return f.addAxis(e)
	case inSection && section == "select":
		f.Selection = append(f.Selection, e)
	case inSection && section == "plot":
		plot := numbered(&f.Plots, &e)
		*plot = append(*plot, e)
	case inSection && section == "variant":
		v := numbered(&f.variants, &e)
		if e.Key == "name" {
			v.name, v.place = strings.TrimSpace(e.Value), e
		} else {
			v.settings = append(v.settings, e)
		}
	default:
		return unknownKey(e, whole)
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

// numbered takes the leading number off the key of an entry in an array of tables, and returns that item of list, which
// it extends as needed. A key without a number belongs to item 0.
func numbered[T any](list *[]T, e *entry) *T {
	var n int
	n, e.Key, _ = cutNumber(e.Key)
	*list = append(*list, make([]T, max(n+1-len(*list), 0))...)
	return &(*list)[n]
}

func (f *File) checkVariants() error {
	for i, v := range f.variants {
		if v.name == "" {
			at := append(v.settings, entry{File: f.Path})[0] // a variant without any key has no line
			return at.Errorf(`variant %d has no name: start it with a line [[variant]], and then name = "..."`,
				i+1)
		}
		if slices.ContainsFunc(f.variants[:i], func(other variant) bool { return other.name == v.name }) {
			return v.place.Errorf("two variants are named %q: give each a name of its own", v.name)
		}
		for _, e := range v.settings {
			if slices.ContainsFunc(f.axes, hasKey(e.Key)) {
				return e.Errorf("%s is both varied and set by the variant %q: keep one of the two", e.Key, v.name)
			}
		}
	}
	return nil
}

func hasKey(key string) func(entry) bool { return func(e entry) bool { return e.Key == key } }

// NormalKey returns a key as the file's reader spells it: in lower case, without spaces around it.
func NormalKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

// addAxis makes a key vary over the items of e, in place of any earlier values. Ranges of seeds such as 1-5 are
// expanded.
func (f *File) addAxis(e entry) error {
	if e.Items == nil {
		e.Items = []entry{e}
		if e.Key != SeedKey && e.File != "" {
			return e.Errorf("%s is varied, but has no list of values: write them in [ ], or move it under [set]", e.Key)
		}
	}
	var values []entry
	seen := map[string]bool{}
	for _, item := range e.Items {
		texts := []string{item.Value}
		if seeds, err := unit.ParseList(item.Value); e.Key == SeedKey && err == nil {
			if len(seeds) > MaxRuns {
				return e.Errorf("seed has %d values, and a study at most %d runs: list fewer", len(seeds), MaxRuns)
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
	if i := slices.IndexFunc(f.axes, hasKey(e.Key)); i >= 0 {
		f.axes[i] = e
	} else {
		f.axes = append(f.axes, e)
	}
	return nil
}

// Set gives a key one value in every run, whatever the file says. Paths are relative to the working folder.
func (f *File) Set(key, value string) error {
	e := entry{Key: NormalKey(key), Value: strings.TrimSpace(value)}
	switch section, _, _ := strings.Cut(e.Key, "."); {
	case section == "alone" || section == "select":
		return f.read(e)
	case e.Key == VariantKey || slices.ContainsFunc(f.axes, hasKey(e.Key)): // it stays a column, which a plot may name
		return f.Vary(e.Key, e.Value)
	}
	f.base = append(f.base, e)
	f.unsetInVariants(e.Key)
	return nil
}

// Vary makes a key take each of the values in turn, whatever the file says. With the key "variant", it instead keeps
// only the variants that have those names.
func (f *File) Vary(key string, values ...string) error {
	key = NormalKey(key)
	if key == VariantKey {
		return f.keepVariants(values)
	}
	axis := entry{Key: key, Items: []entry{}}
	for _, value := range values {
		axis.Items = append(axis.Items, entry{Value: value})
	}
	f.unsetInVariants(key)
	return f.addAxis(axis)
}

func (f *File) unsetInVariants(key string) {
	for i := range f.variants {
		f.variants[i].settings = slices.DeleteFunc(f.variants[i].settings, hasKey(key))
	}
}

func (f *File) keepVariants(names []string) error {
	var kept []variant
	for _, name := range names {
		i := slices.IndexFunc(f.variants, func(v variant) bool { return v.name == strings.TrimSpace(name) })
		if i < 0 {
			var known []string
			for _, v := range f.variants {
				known = append(known, strconv.Quote(v.name))
			}
			return fmt.Errorf("no variant is named %q: %s has %s",
				name, f.Path, cmp.Or(strings.Join(known, ", "), "none"))
		}
		kept = append(kept, f.variants[i])
	}
	f.variants = kept
	if len(kept) == 0 {
		return errors.New("no variant is kept: name some")
	}
	return f.checkVariants()
}

// ParseNumber reads a finite number, or a percentage such as 50%.
func ParseNumber(text string) (float64, error) {
	digits, isPercentage := strings.CutSuffix(text, "%")
	number, err := strconv.ParseFloat(digits, 64)
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, strconv.ErrRange
	}
	if isPercentage {
		number /= 100
	}
	return number, err
}
