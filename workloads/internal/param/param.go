// Package param declares a generator's parameters once, for its flags, the keys
// of a mix and the manual, and parses their values into typed fields.
//
// param.go has the Set, and errors that spell a parameter as the user wrote it. types.go has a declaring method
// for each type of value. Each takes the field to fill, the name, the default and the help text.
package param

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/support/wording"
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
	Late    bool              // parse it after the others, because Parse reads their fields
}

// A Value is what a user wrote.
type Value struct {
	Text string
	Dir  string // the folder that a path in Text is relative to
	// File and Line say where the value was written. File is "" for a flag or a default.
	File string
	Line int
}

// An Error blames one value, so that the caller can say where it was written.
type Error struct {
	Value Value
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// A Set holds the parameters of one generator.
type Set struct {
	Params []Param
	// AsKeys makes errors spell a parameter fan_in, as in a file, and not --fan-in.
	AsKeys bool
	given  map[string]Value
}

// Add declares a parameter.
func (s *Set) Add(p Param) { s.Params = append(s.Params, p) }

// Resolve returns the declared name of the parameter that key stands for.
func (s *Set) Resolve(key string) (string, error) {
	isKey := func(name string) bool { return wording.Fold(name) == wording.Fold(key) }
	var names []string
	for _, p := range s.Params {
		if isKey(p.Name) || slices.ContainsFunc(p.Aliases, isKey) {
			return p.Name, nil
		}
		names = append(names, p.Name)
	}
	return "", fmt.Errorf("unknown key %.200q: did you mean %s?", key, s.spell(wording.Nearest(key, names)))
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
				return &Error{value, fmt.Errorf("%s is %.200q, but %w", s.spell(p.Name), value.Text, err)}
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

// RefuseUnless returns an error if applies is false and the user has set any of the named parameters, which would
// then have no effect. when completes the sentence "X applies only ...", and may mention parameters as in
// [Set.Errorf].
func (s *Set) RefuseUnless(applies bool, when string, names ...string) error {
	for _, name := range names {
		if !applies && s.Given(name) {
			text := s.spellAll("{" + name + "} applies only " + when + ": leave it out")
			return &Error{s.given[name], errors.New(text)}
		}
	}
	return nil
}

// Errorf is fmt.Errorf, with each {name} in format spelt as the user would.
// The result is an [*Error] that blames the first of those parameters that the user has set, if there is one.
func (s *Set) Errorf(format string, args ...any) error {
	err := fmt.Errorf(s.spellAll(format), args...)
	for _, m := range mention.FindAllString(format, -1) {
		if value, given := s.given[m[1:len(m)-1]]; given {
			return &Error{value, err}
		}
	}
	return err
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
