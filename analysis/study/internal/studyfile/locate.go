package studyfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// Place returns the first key or table of the file that is one of keys, or lies under one, for use with Errorf.
// If there is none, the entry has only the file's path.
func (f *File) Place(keys ...string) tomlfile.Entry {
	for _, e := range f.places {
		if slices.ContainsFunc(keys, func(key string) bool { return isUnder(e.Key, key) }) {
			return e
		}
	}
	return entry{File: f.Path}
}

// isUnder reports whether key is parent itself, or a key in the table parent.
func isUnder(key, parent string) bool { return strings.HasPrefix(key+".", parent+".") }

var dottedKey = regexp.MustCompile(`[a-z_]+(\.\w+)+`)

// Locate adds a file and line to an error of building the run's fabric or placing its jobs. Such an error comes from
// a config.Config, which no longer knows where its keys were written, but the message names the keys at fault.
// Locate takes the first of them that the study sets. If the study sets none, it returns err as it is.
func (s *Setup) Locate(err error) error {
	if err == nil {
		return nil
	}
	entries := slices.Concat(s.layers[:]...)
	for _, key := range dottedKey.FindAllString(err.Error(), -1) {
		for _, e := range slices.Backward(entries) {
			if isUnder(e.Key, key) {
				return locateAt(e, err)
			}
		}
	}
	return err
}

// Locate adds the file and line that name the source to an error of reading or generating it.
func (w Source) Locate(err error) error { return locateAt(w.place, err) }

// locateAt puts the place of e in front of err, unless err is nil or already has a place in the same file.
func locateAt(e entry, err error) error {
	if err == nil || strings.Contains(err.Error(), e.File+":") {
		return err
	}
	return e.Errorf("%w", err)
}

// Blame adds a run's name to its error, unless nothing in the study varies.
func (f *File) Blame(run string, err error) error {
	if len(f.Dimensions()) == 0 {
		return err
	}
	return fmt.Errorf("run %s: %w", run, err)
}
