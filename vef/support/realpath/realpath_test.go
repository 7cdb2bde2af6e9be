//go:build unix

package realpath

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestDotsAfterALinkLeadWhereTheSystemGoes(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	err = errors.Join(err,
		os.MkdirAll(root+"/data/project/sub", 0o777), os.Symlink("data/project", root+"/link"),
		os.WriteFile(root+"/data/a", nil, 0o666), os.WriteFile(root+"/a", nil, 0o666),
		os.WriteFile(root+"/data/project/b", nil, 0o666))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(root + "/link")
	for relative, want := range map[string]string{
		"../a": "/data/a", "sub/../../a": "/data/a", "..": "/data", "b": "/link/b", "sub/../b": "/link/b",
		"../missing": "/missing",
	} {
		fromRelative, _ := Abs(relative)
		fromAbsolute, _ := Abs(root + "/link/" + relative)
		for _, got := range []string{Join(root+"/link", relative), fromRelative, fromAbsolute} {
			if got != root+want {
				t.Errorf("%s: got %s, want %s", relative, got, root+want)
			}
		}
	}
}
