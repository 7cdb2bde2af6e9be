// Package picture tells the format of a picture from its file's name. It draws nothing, so a program that imports it
// links no plotting code.
package picture

import (
	"path/filepath"
	"slices"
	"strings"
)

// Format returns "png", "svg" or "pdf" if that is the extension of path, in either letter case, and otherwise "".
func Format(path string) string {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"png", "svg", "pdf"}, format) {
		return ""
	}
	return format
}
