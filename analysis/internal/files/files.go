// Package files hashes the input files of a run, and reads and writes the JSON files among its results.
package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// The files of a run folder besides the tables. They are named here for packages that link no Parquet.
const (
	Manifest = "run.json"
	Config   = "config.toml"
)

// ExternalComment starts the first line of config.toml if the run had external switches. Their description follows.
const ExternalComment = "# This file does not repeat its run's external switches: "

// An Input is a file and its hash.
type Input struct {
	Path string `json:"path"`
	// Relative is the path from the folder of the results, where that is recorded. See [Origin.PathTo].
	Relative string `json:"relative_path,omitempty"`
	SHA256   string `json:"sha256"`
}

// HashFabric hashes the files that describe a topology, its forwarding tables and its SL-to-VL tables. Where tables are
// given as a folder, it hashes each file in it. A pipe, which cannot be read again, is left out.
func HashFabric(t *config.Topology) ([]Input, error) {
	inputs, paths := []Input{}, []string{t.Path, t.Routes, t.SL2VL}
	for _, folder := range paths[1:] {
		entries, _ := os.ReadDir(folder) // the path may be a plain file, or empty
		for _, entry := range entries {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	for _, path := range paths {
		if !IsRegular(path) {
			continue
		}
		sum, err := Hash(path)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, Input{Path: path, SHA256: sum})
	}
	return inputs, nil
}

// HashMap hashes a job's map. It returns nil if the job has none, or if that is a pipe.
func HashMap(job *config.Job) (*Input, error) {
	if !IsRegular(job.Map) {
		return nil, nil
	}
	sum, err := Hash(job.Map)
	return &Input{Path: job.Map, SHA256: sum}, err
}

// HashConfigured is [HashFabric] followed by the hashes of the jobs' maps.
func HashConfigured(c *config.Config) ([]Input, error) {
	inputs, err := HashFabric(&c.Topology)
	for i := 0; i < len(c.Jobs) && err == nil; i++ {
		var in *Input
		in, err = HashMap(&c.Jobs[i])
		if in != nil {
			inputs = append(inputs, *in)
		}
	}
	return inputs, err
}

// IsRegular reports whether path leads to a plain file, and not to a folder, a pipe or nothing.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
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

// WriteJSON saves object as indented JSON. The file appears whole and synced, or not at all.
func WriteJSON(path string, object any) error {
	return atomicfile.Write(path, func(w io.Writer) error { return encodeJSON(w, object) })
}

// StageJSON is [WriteJSON] for a file in a staging folder, which the caller syncs and renames as a whole.
func StageJSON(path string, object any) error {
	return Stage(path, func(w io.Writer) error { return encodeJSON(w, object) })
}

// Stage creates a file in a staging folder from what fill writes. Unlike [atomicfile.Write], it neither renames nor
// syncs, which would cost two waits for the disk for each file.
func Stage(path string, fill func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(fill(file), file.Close())
}

func encodeJSON(w io.Writer, object any) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(object)
}

// ReadJSON decodes a file that [WriteJSON] or [StageJSON] wrote into object.
func ReadJSON(path string, object any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, object)
}
