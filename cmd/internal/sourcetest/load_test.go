// Package sourcetest holds the repository's source to what the manual says of it: which Go names are promised, that
// no others are exported without need, and where things are.
package sourcetest

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const (
	module = "github.com/vefkit/vefkit/"
	root   = "../../../"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A source is the module's packages, type-checked without their tests. The test reads every folder and file itself,
// so that go test sees a change and does not pass from its cache.
type source struct {
	files    *token.FileSet
	dirs     []string            // of the packages, from the root and with slashes
	packages map[string]*checked // by dir
	outside  types.Importer
}

type checked struct {
	*types.Package
	syntax []*ast.File
	uses   map[*ast.Ident]types.Object
}

var loadSource = sync.OnceValue(func() *source {
	s := &source{files: token.NewFileSet(), packages: map[string]*checked{}}
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./...")
	list.Dir, list.Stderr = root, os.Stderr
	exportData := map[string]string{}
	for line := range strings.Lines(string(must(list.Output()))) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exportData[path] = file
	}
	s.outside = importer.ForCompiler(s.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportData[path]) })
	must(0, fs.WalkDir(os.DirFS(root), ".", func(dir string, entry fs.DirEntry, err error) error {
		if dir == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if _, isPackage := exportData[module+dir]; isPackage {
			s.dirs = append(s.dirs, dir)
			must(s.Import(module + dir))
		}
		return err
	}))
	if len(s.dirs) == 0 {
		panic("the tests find no package")
	}
	return s
})

// Import type-checks the module's own packages from their source, so that all users of a name share its object.
func (s *source) Import(path string) (*types.Package, error) {
	dir, isOurs := strings.CutPrefix(path, module)
	if !isOurs {
		return s.outside.Import(path)
	}
	if s.packages[dir] == nil {
		s.packages[dir] = s.check(path, dir, must(build.ImportDir(root+dir, 0)).GoFiles)
	}
	return s.packages[dir].Package, nil
}

func (s *source) check(path, dir string, files []string) *checked {
	p := &checked{uses: map[*ast.Ident]types.Object{}}
	for _, name := range files {
		p.syntax = append(p.syntax, must(parser.ParseFile(s.files, filepath.Join(root, dir, name), nil, parser.ParseComments)))
	}
	var err error
	p.Package, err = (&types.Config{Importer: s}).Check(path, s.files, p.syntax, &types.Info{Uses: p.uses})
	if err != nil {
		panic(fmt.Sprint(path, ": ", err))
	}
	return p
}

// public returns the packages that a program outside the module can import.
func (s *source) public() (packages []*checked) {
	for _, dir := range s.dirs {
		if p := s.packages[dir]; p.Name() != "main" && !strings.Contains(dir+"/", "/internal/") {
			packages = append(packages, p)
		}
	}
	return packages
}

// manual returns the text of the README and of every page but the changelog, which also names what is gone.
func manual() map[string]string {
	pages := map[string]string{}
	for _, path := range append(must(fs.Glob(os.DirFS(root), "docs/*.md")), "README.md") {
		pages[path] = string(must(os.ReadFile(root + path)))
	}
	delete(pages, "docs/changelog.md")
	return pages
}
