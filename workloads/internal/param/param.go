// Package param declares a generator's parameters once, for its flags, the keys
// of a mix and the manual, and parses their values into typed fields.
package param

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Param describes one parameter.
type Param struct {
	Name    string // as a flag, without the dashes
	Aliases []string
	Value   string // what the help calls its value
	// Default is parsed like any value, unless it is empty or in brackets: then
	// the field stays zero, and the text is only for people.
	Default string
	Usage   string
	Parse   func(Value) error // its error completes "X is text, but ..."
	Late    bool              // Parse reads the fields of others
}

// A Value is what a user wrote.
type Value struct {
	Text string
	Dir  string // what a path in it is relative to
}

// A Set holds the parameters of one generator.
type Set struct {
	Params []Param
	// AsKeys makes errors spell a parameter fan_in, as in a file, and not --fan-in.
	AsKeys bool
	given  map[string]Value
}

// Add declares a parameter.
func (s *Set) Add(p Param) { s.Params = append(s.Params, p) }

// Fold returns the form of a name in which case, dashes and underscores do not count.
func Fold(name string) string { return separators.Replace(strings.ToLower(name)) }

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Nearest returns the option that a misspelt name most resembles.
func Nearest(name string, options []string) string {
	name = Fold(fmt.Sprintf("%.200s", name))
	distance := func(option string) int { return levenshtein.ComputeDistance(name, Fold(option)) }
	return slices.MinFunc(options, func(a, b string) int { return distance(a) - distance(b) })
}

// Resolve returns the declared name of the parameter that key stands for.
func (s *Set) Resolve(key string) (string, error) {
	var names []string
	for _, p := range s.Params {
		if Fold(p.Name) == Fold(key) || slices.ContainsFunc(p.Aliases, func(a string) bool { return Fold(a) == Fold(key) }) {
			return p.Name, nil
		}
		names = append(names, p.Name)
	}
	return "", fmt.Errorf("unknown key %.200q: did you mean %s?", key, s.spell(Nearest(key, names)))
}

// Parse fills in every field, from values by declared name or else from the defaults.
func (s *Set) Parse(values map[string]Value) error {
	s.given = values
	for _, late := range []bool{false, true} {
		for _, p := range s.Params {
			value, given := values[p.Name]
			if p.Late != late || !given && (p.Default == "" || p.Default[0] == '(') {
				continue
			}
			if !given {
				value.Text = p.Default
			}
			if err := p.Parse(value); err != nil {
				return fmt.Errorf("%s is %.200q, but %w", s.spell(p.Name), value.Text, err)
			}
		}
	}
	return nil
}

// Given reports whether the user set a parameter.
func (s *Set) Given(name string) bool {
	_, given := s.given[name]
	return given
}

// Only refuses the named parameters unless they apply, since they would have no
// effect. when says, as for Errorf, when they do.
func (s *Set) Only(applies bool, when string, names ...string) error {
	for _, name := range names {
		if !applies && s.Given(name) {
			return errors.New(s.spellAll("{" + name + "} applies only " + when + ": leave it out"))
		}
	}
	return nil
}

// Errorf is fmt.Errorf, with each {name} in format spelt as the user would.
func (s *Set) Errorf(format string, args ...any) error {
	return fmt.Errorf(s.spellAll(format), args...)
}

var mention = regexp.MustCompile(`\{[a-z-]+\}`)

func (s *Set) spellAll(text string) string {
	return mention.ReplaceAllStringFunc(text, func(m string) string { return s.spell(m[1 : len(m)-1]) })
}

func (s *Set) spell(name string) string {
	if s.AsKeys {
		return strings.ReplaceAll(name, "-", "_")
	}
	return "--" + name
}
