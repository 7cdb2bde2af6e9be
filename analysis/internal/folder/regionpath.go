package folder

import "strings"

// SplitRegion takes a region's path, as the tables have it, and returns the path of the region around it, or "", and
// the region's own name. In a path, a slash or a backslash that is part of a name follows a backslash.
func SplitRegion(path string) (parent, name string) {
	var last strings.Builder
	for i := 0; i < len(path); i++ {
		switch {
		case path[i] == '/':
			parent = path[:i]
			last.Reset()
			continue
		case path[i] == '\\' && i+1 < len(path):
			i++
		}
		last.WriteByte(path[i])
	}
	return parent, last.String()
}
