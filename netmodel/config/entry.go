package config

import "github.com/vefkit/vefkit/vef/support/tomlfile"

// MaxFileMiB is the limit on the size of a configuration's file, and of a study's.
const MaxFileMiB = 4

// An Entry is a key of the configuration and its value as text, with the place where a file has them.
type Entry = tomlfile.Entry

// ReadEntries returns the keys of a TOML file, in its order, whether or not they are a Config's.
func ReadEntries(path string) ([]Entry, error) {
	file, err := tomlfile.Read(path, MaxFileMiB)
	return file.Entries, err
}
