// Package files hashes the inputs of a run, and writes results so that they appear whole or not at all.
package files

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vefkit/vefkit/netmodel/config"
)

// An Input is a file and its hash.
type Input struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// HashFabric takes the files of a topology and its tables, and each one of a folder of those.
// A pipe, which cannot be read again, is left out.
func HashFabric(t *config.Topology) ([]Input, error) {
	inputs, paths := []Input{}, []string{t.Path, t.Routes, t.SL2VL}
	for _, folder := range paths[1:] {
		entries, _ := os.ReadDir(folder) // it need not be one
		for _, entry := range entries {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		sum, err := Hash(path)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, Input{path, sum})
	}
	return inputs, nil
}

// Hash returns a file's SHA-256 in hexadecimal.
func Hash(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// PartialPrefix starts the name of every file and folder that is still being written.
const PartialPrefix = ".vefkit-partial-"

// Write gives a file its name, in place of any earlier one, once write has filled it.
func Write(path string, write func(io.Writer) error) error {
	partial := filepath.Join(filepath.Dir(path), PartialPrefix+rand.Text())
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		defer os.Remove(partial)
		err = cmp.Or(write(file), file.Close())
	}
	if err == nil {
		return os.Rename(partial, path)
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == partial {
		e.Path = path
	}
	return err
}

// WriteJSON is Write for one object.
func WriteJSON(path string, object any) error {
	return Write(path, func(w io.Writer) error {
		out := json.NewEncoder(w)
		out.SetIndent("", "  ")
		return out.Encode(object)
	})
}

// ReadJSON reads what WriteJSON wrote.
func ReadJSON(path string, object any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, object)
}
