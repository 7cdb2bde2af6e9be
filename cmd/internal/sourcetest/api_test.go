package sourcetest

import (
	"flag"
	"fmt"
	"go/types"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite docs/go-api.txt")

// An api is a set of names, with the types that they need.
type api struct {
	// publicNames has the name under which users know each type, which for an alias is not the type's own.
	publicNames map[*types.TypeName]string
	objects     map[types.Object]bool
	whole       map[*types.TypeName]bool // the types that are in it with all their fields
	// signaturesBringFields takes in all the fields of a struct that a function takes or returns.
	signaturesBringFields bool
}

func newAPI(s *source) *api {
	a := &api{publicNames: map[*types.TypeName]string{}, objects: map[types.Object]bool{}, whole: map[*types.TypeName]bool{}}
	for _, p := range s.public() {
		for _, name := range p.Scope().Names() {
			if object, isType := p.Scope().Lookup(name).(*types.TypeName); isType && object.Exported() {
				a.publicNames[definition(object)] = p.Name() + "." + name
			}
		}
	}
	return a
}

// definition looks through an alias.
func definition(name *types.TypeName) *types.TypeName {
	if named, isNamed := types.Unalias(name.Type()).(*types.Named); isNamed {
		return named.Obj()
	}
	return name
}

func isOurs(object types.Object) bool {
	return object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path(), module) && object.Exported()
}

// add enters a name and the types in its signature. With allFields, a struct type brings its fields and theirs.
func (a *api) add(object types.Object, allFields bool) {
	if !isOurs(object) {
		return
	}
	name, isType := object.(*types.TypeName)
	if !isType {
		a.objects[object] = true
		a.addTypesIn(object.Type(), allFields)
		return
	}
	name = definition(name)
	if a.objects[name] && (a.whole[name] || !allFields) {
		return
	}
	a.objects[name], a.whole[name] = true, allFields
	a.addTypesIn(name.Type().Underlying(), allFields)
}

func (a *api) addTypesIn(t types.Type, allFields bool) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		a.add(t.Obj(), allFields)
		for argument := range t.TypeArgs().Types() {
			a.addTypesIn(argument, allFields)
		}
	case *types.Map:
		a.addTypesIn(t.Key(), allFields)
		a.addTypesIn(t.Elem(), allFields)
	case interface{ Elem() types.Type }: // a pointer, slice, array or channel
		a.addTypesIn(t.Elem(), allFields)
	case *types.Signature:
		for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
			a.addTypesIn(v.Type(), a.signaturesBringFields)
		}
	case *types.Interface:
		for method := range t.Methods() {
			a.add(method, false)
		}
	case *types.Struct:
		for field := range t.Fields() {
			if allFields {
				a.add(field, true)
			}
		}
	}
}

// promisedAPI returns what the Example tests use and what the manual names, as `pkg.Name` or `pkg.Type.Member`.
func promisedAPI(t *testing.T, s *source) *api {
	a, byName := newAPI(s), map[string]*types.Package{}
	for _, p := range s.public() {
		byName[p.Name()] = p.Package
		dir := strings.TrimPrefix(p.Path(), module)
		if _, err := os.Stat(root + dir + "/example_test.go"); err != nil {
			continue
		}
		for _, object := range s.check("example", dir, []string{"example_test.go"}).uses {
			a.add(object, false)
		}
	}
	for page, text := range manual() {
		for _, match := range regexp.MustCompile("`([a-z]+)\\.([A-Z]\\w*)(?:\\.([A-Z]\\w*))?`").FindAllStringSubmatch(text, -1) {
			p, member := byName[match[1]], match[3]
			if p == nil {
				continue
			}
			object := p.Scope().Lookup(match[2])
			if object != nil && member != "" {
				a.add(object, false)
				object, _, _ = types.LookupFieldOrMethod(object.Type(), true, p, member)
			}
			if object == nil {
				t.Errorf("%s shows %s, which does not exist", page, match[0])
				continue
			}
			_, isType := object.(*types.TypeName)
			a.add(object, isType)
		}
	}
	return a
}

// lines returns one line for each name, with its type as a user would write it.
func (a *api) lines(t *testing.T) []string {
	inPublicNames := func(typ types.Type) string {
		text := types.TypeString(typ, func(p *types.Package) string { return p.Name() })
		return regexp.MustCompile(`\w+\.[A-Z]\w*`).ReplaceAllStringFunc(text, func(written string) string {
			for name, public := range a.publicNames {
				if name.Pkg().Name()+"."+name.Name() == written {
					return public
				}
			}
			return written
		})
	}
	lines := map[string]bool{}
	for object := range a.objects {
		name, isType := object.(*types.TypeName)
		switch {
		case !isType && object.Parent() != nil:
			lines[fmt.Sprintf("%s.%s %s", object.Pkg().Name(), object.Name(), inPublicNames(object.Type()))] = true
		case !isType: // a field or a method, which is listed with its type
		case a.publicNames[name] == "":
			t.Errorf("the promised names need %v, which users cannot name", name.Type())
		default:
			kind, _, _ := strings.Cut(inPublicNames(name.Type().Underlying()), "{")
			lines[fmt.Sprintf("%s type %s", a.publicNames[name], kind)] = true
			for member := range a.objects {
				if found, _, _ := types.LookupFieldOrMethod(name.Type(), true, nil, member.Name()); found == member {
					lines[fmt.Sprintf("%s.%s %s", a.publicNames[name], member.Name(), inPublicNames(member.Type()))] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(lines))
}

func TestPromisedNamesMatchTheirSnapshot(t *testing.T) {
	const snapshot = root + "docs/go-api.txt"
	got := promisedAPI(t, loadSource()).lines(t)
	if *update {
		must(0, os.WriteFile(snapshot, []byte(strings.Join(got, "\n")+"\n"), 0o666))
	}
	want := strings.Split(strings.TrimSpace(string(must(os.ReadFile(snapshot)))), "\n")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the promised Go names have changed. A new line is a new promise. A line that changes or goes breaks "+
			"programs, and needs an upgrade step in docs/changelog.md. If that is meant, rerun with -update.\n%s", diff)
	}
}

// The layout keeps one top-level folder out of another's internal packages, so some names are exported only for
// vefkit's own use. There must be no others.
func TestExportedNamesArePromisedOrNeeded(t *testing.T) {
	s := loadSource()
	needed := promisedAPI(t, s)
	needed.signaturesBringFields = true
	for _, p := range s.packages {
		for _, object := range p.uses {
			if object.Pkg() != p.Package {
				needed.add(object, true)
			}
		}
	}
	for _, p := range s.public() {
		for _, name := range p.Scope().Names() {
			object := p.Scope().Lookup(name)
			switch named := object.(type) {
			case *types.TypeName:
				object = definition(named)
			case *types.Const: // the values of an enumeration go with its type
				if enumeration, isNamed := types.Unalias(named.Type()).(*types.Named); isNamed && needed.objects[enumeration.Obj()] {
					continue
				}
			}
			if object.Exported() && !needed.objects[object] {
				t.Errorf("%s.%s is exported, but neither the manual nor another package uses it", p.Name(), name)
			}
		}
	}
}
