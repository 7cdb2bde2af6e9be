package studyfile

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// MaxRuns bounds a study. Each run is a folder of about ten files.
const MaxRuns = 100_000

// A combination is one run of a study.
type combination struct {
	name string
	// layers apply one after another: what all runs share, the variant, and the values that vary.
	layers [3][]entry
	// values holds the value of each parameter. It lacks a key that only other variants set.
	values map[string]string
}

// Dimensions returns the parameters that tell runs apart, in the order of the file.
func (f *File) Dimensions() (keys []string) {
	if len(f.variants) > 0 {
		keys = append(keys, VariantKey)
	}
	for _, axis := range f.axes {
		keys = append(keys, axis.Key)
	}
	return keys
}

// Parameters returns the dimensions, and then the keys that variants set.
func (f *File) Parameters() []string {
	keys := f.Dimensions()
	for _, v := range f.variants {
		for _, e := range v.settings {
			if !slices.Contains(keys, e.Key) {
				keys = append(keys, e.Key)
			}
		}
	}
	return keys
}

// combinations returns all runs. The last key of [vary] changes fastest, and the variant slowest.
func (f *File) combinations() ([]combination, error) {
	variants := f.variants
	if len(variants) == 0 {
		variants = []variant{{}}
	}
	each := 1.0
	for _, axis := range f.axes {
		each *= float64(len(axis.Items))
	}
	if runs := each * float64(len(variants)); runs > MaxRuns {
		at := f.Place("vary")
		return nil, at.Errorf("the study has %.6g runs, and the limit is %d: vary less, or split it", runs, MaxRuns)
	}
	var all []combination
	parameters, dimensions, taken := f.Parameters(), f.Dimensions(), map[string]bool{}
	for _, v := range variants {
		for n := range int(each) {
			c := combination{values: map[string]string{}}
			c.layers = [3][]entry{f.base, v.settings, make([]entry, len(f.axes))}
			for i, axis := range slices.Backward(f.axes) {
				c.layers[2][i], n = axis.Items[n%len(axis.Items)], n/len(axis.Items)
			}
			for _, e := range slices.Concat(c.layers[:]...) {
				if slices.Contains(parameters, e.Key) {
					c.values[e.Key] = e.Value
				}
			}
			if v.name != "" {
				c.values[VariantKey] = v.name
			}
			c.name = runName(dimensions, c.values)
			if taken[c.name] {
				c.name += "_" + Fingerprint(c.values)[:8]
			}
			all, taken[c.name] = append(all, c), true
		}
	}
	return all, nil
}

var notInNames = regexp.MustCompile(`[^a-z0-9.]+`)

// Slug turns text into lower-case letters, digits, dots and dashes, which any file system and shell accept. Of a result
// longer than most bytes, it keeps the end.
func Slug(text string, most int) string {
	text = norm.NFC.String(text) // so that an accent gives the same name however the editor encodes it
	text = notInNames.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[max(len(text)-most, 0):], "-.")
}

// runName returns the name of a run's folder. The name depends only on the run's own values, so it stays the same when
// other runs are added. It starts with a word, since readers of Parquet would take a name of digits for a number.
func runName(dimensions []string, values map[string]string) string {
	var parts []string
	for _, key := range dimensions {
		part := Slug(values[key], 32)
		if key != VariantKey || part == "" || part[0] <= '9' || part == "null" {
			part = strings.TrimSuffix(Slug(key[strings.LastIndex(key, ".")+1:], 24)+"-"+part, "-")
		}
		parts = append(parts, part)
	}
	name := strings.Join(parts, "_")
	if len(name) > 120 {
		name = name[:110] + "_" + Fingerprint(values)[:8]
	}
	if name == "" {
		return "only"
	}
	return name
}

// Fingerprint returns 24 hexadecimal digits of a hash of the values' JSON. It panics if they cannot be encoded.
func Fingerprint(values ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(values); err != nil {
		panic(err)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// A Run is one combination of a study, with what it replays.
type Run struct {
	// Name is unique in the study, and safe as a folder's name.
	Name string
	// Values holds the run's value of each parameter. It lacks a key that only other variants set.
	Values map[string]string
	Setup  *Setup
}

// Runs returns every run of the study. It checks their keys, but reads no trace.
func (f *File) Runs() ([]Run, error) {
	combinations, err := f.combinations()
	if err != nil {
		return nil, err
	}
	var runs []Run
	fabrics := map[string]*fabric{}
	for _, c := range combinations {
		setup, err := newSetup(c.layers, fabrics)
		if errors.Is(err, errNoJobs) {
			err = fmt.Errorf("%s: %w", f.Path, err)
		}
		if err != nil {
			return nil, f.Blame(c.name, err)
		}
		runs = append(runs, Run{c.name, c.values, setup})
	}
	shareLeaves(runs)
	return runs, nil
}

// IsOneRun reports whether the study has a single combination.
func (f *File) IsOneRun() bool {
	all, err := f.combinations()
	return err == nil && len(all) == 1
}
