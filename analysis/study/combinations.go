package study

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxRuns bounds a study. Each run is a folder of about ten files.
const maxRuns = 100_000

// A combination is one run of a study.
type combination struct {
	name string
	// layers apply one after another: what all runs share, the variant, and the values that vary.
	layers [3][]entry
	// values holds those of the parameters. It lacks a key that only other variants set.
	values map[string]string
}

// dimensions returns the parameters that tell runs apart, in the order of the file.
func (s *Study) dimensions() (keys []string) {
	if len(s.variants) > 0 {
		keys = append(keys, variantKey)
	}
	for _, axis := range s.axes {
		keys = append(keys, axis.Key)
	}
	return keys
}

// parameters returns the dimensions, and then the keys that variants set.
func (s *Study) parameters() []string {
	keys := s.dimensions()
	for _, v := range s.variants {
		for _, e := range v.settings {
			if !slices.Contains(keys, e.Key) {
				keys = append(keys, e.Key)
			}
		}
	}
	return keys
}

// combinations lets the last key of [vary] change fastest, and the variant slowest.
func (s *Study) combinations() ([]combination, error) {
	variants := s.variants
	if len(variants) == 0 {
		variants = []variant{{}}
	}
	each := 1.0
	for _, axis := range s.axes {
		each *= float64(len(axis.Items))
	}
	if runs := each * float64(len(variants)); runs > maxRuns {
		return nil, fmt.Errorf("%s has %.6g runs, and the limit is %d: vary less, or split it", s.path, runs, maxRuns)
	}
	var all []combination
	parameters, dimensions, taken := s.parameters(), s.dimensions(), map[string]bool{}
	for _, v := range variants {
		for n := range int(each) {
			c := combination{layers: [3][]entry{s.base, v.settings, make([]entry, len(s.axes))}, values: map[string]string{}}
			for i, axis := range slices.Backward(s.axes) {
				c.layers[2][i], n = axis.Items[n%len(axis.Items)], n/len(axis.Items)
			}
			for _, e := range slices.Concat(c.layers[:]...) {
				if slices.Contains(parameters, e.Key) {
					c.values[e.Key] = e.Value
				}
			}
			if v.name != "" {
				c.values[variantKey] = v.name
			}
			c.name = runName(dimensions, c.values)
			if taken[c.name] {
				c.name += "_" + fingerprint(c.values)[:8]
			}
			all, taken[c.name] = append(all, c), true
		}
	}
	return all, nil
}

var notInNames = regexp.MustCompile(`[^a-z0-9.]+`)

// slug keeps what any file system and shell take as it is.
func slug(text string, most int) string {
	text = notInNames.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[max(len(text)-most, 0):], "-.")
}

// runName depends only on the run's own values, so that it stays when others are added. It starts with a
// word, since readers of Parquet would take a name of digits for a number.
func runName(dimensions []string, values map[string]string) string {
	var parts []string
	for _, key := range dimensions {
		part := slug(values[key], 32)
		if key != variantKey || part == "" || part[0] <= '9' || part == "null" {
			part = strings.TrimSuffix(slug(key[strings.LastIndex(key, ".")+1:], 24)+"-"+part, "-")
		}
		parts = append(parts, part)
	}
	name := strings.Join(parts, "_")
	if len(name) > 120 {
		name = name[:110] + "_" + fingerprint(values)[:8]
	}
	if name == "" {
		return "only"
	}
	return name
}

// fingerprint hashes plain values.
func fingerprint(values ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(values); err != nil {
		panic(err)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
