package analysis

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"

	"github.com/vefkit/vefkit/netmodel/config"
)

// A fabricInput is a file that the topology or its tables were read from.
type fabricInput struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// hashFabricFiles takes each file of a folder of tables. A pipe, which cannot be read again, is left out.
func hashFabricFiles(t *config.Topology) ([]fabricInput, error) {
	inputs, paths := []fabricInput{}, []string{t.Path, t.Routes, t.SL2VL}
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
		sum, err := hashFile(path)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, fabricInput{path, sum})
	}
	return inputs, nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
