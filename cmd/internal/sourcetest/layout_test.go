package sourcetest

import (
	"go/ast"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDevelopersPagesNameOnlyFilesThatExist(t *testing.T) {
	var files []string
	must(0, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		files = append(files, "/"+name)
		return err
	}))
	pages := manual()
	for _, page := range []string{"docs/architecture.md", "docs/CONTRIBUTING.md"} {
		// The worked examples name files that they add.
		text := regexp.MustCompile("(?m)^Save this as .*$").ReplaceAllString(pages[page], "")
		for _, match := range regexp.MustCompile("`([\\w.-]+(?:/[\\w.-]+)+|\\w+\\.go)`").FindAllStringSubmatch(text, -1) {
			exists := slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, "/"+match[1]) })
			if !exists && match[1] != "../shared/data" {
				t.Errorf("%s names %s, which does not exist", page, match[0])
			}
		}
	}
}

func TestArchitecturePageNamesThePackages(t *testing.T) {
	s, page := loadSource(), manual()["docs/architecture.md"]
	for _, dir := range s.dirs {
		isInternal := strings.Contains(dir, "/internal/") && !strings.HasPrefix(dir, "netmodel/")
		if isInternal || s.packages[dir].Name() == "main" {
			continue
		}
		if !regexp.MustCompile("[`/]" + path.Base(dir) + "`").MatchString(page) {
			t.Errorf("docs/architecture.md does not name %s", dir)
		}
	}
}

// A statement with an effect is easily overlooked in the header of an if or a switch.
func TestHeadersOnlyDeclare(t *testing.T) {
	s := loadSource()
	for _, p := range s.packages {
		for _, file := range p.syntax {
			for node := range ast.Preorder(file) {
				var header ast.Stmt
				switch node := node.(type) {
				case *ast.IfStmt:
					header = node.Init
				case *ast.SwitchStmt:
					header = node.Init
				}
				if assignment, ok := header.(*ast.AssignStmt); header != nil && (!ok || assignment.Tok != token.DEFINE) {
					t.Errorf("%v: put this statement on a line of its own", s.files.Position(header.Pos()))
				}
			}
		}
	}
}
