package workloads

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/support/tomlfile"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
)

// A Spec describes a workload: a seed, and one or more components, each a kind of traffic with its parameters. Make
// one with [New] or [Load].
type Spec struct {
	seed       int64
	path       string // of a mix; "" for a single component
	shared     values // a mix's own keys
	components []*description
	asKeys     bool   // errors spell parameters as keys, not as flags
	only       string // the one component to generate, or ""
}

// A description is what the user has said about one component.
type description struct {
	kind   string
	values values
	line   int // of its table in the file of a mix, or 0
}

// values holds parameters by their declared names.
type values map[string]param.Value

func (d *description) name() string {
	if name, ok := d.values["name"]; ok {
		return name.Text
	}
	return d.kind
}

// sharedKeys are those of a mix that are defaults for its components.
var sharedKeys = []string{"hosts", "rate", "duration"}

const defaultSeed = 1

// New returns the Spec of one kind of traffic from [Kinds], with its defaults and seed 1. The caller must still Set
// "hosts". The Spec's errors name parameters as the flags of vef-gen.
func New(kind string) (*Spec, error) {
	d, err := describe(kind)
	if err != nil {
		return nil, err
	}
	return &Spec{seed: defaultSeed, components: []*description{d}}, nil
}

// describe returns an empty description of the named kind, ignoring case.
func describe(kind string) (*description, error) {
	var names []string
	for _, k := range Kinds() {
		if strings.EqualFold(k.Name, strings.TrimSpace(kind)) {
			return &description{kind: k.Name, values: values{}}, nil
		}
		names = append(names, k.Name)
	}
	return nil, fmt.Errorf("the kind is %.40q, but must be one of %s", kind, strings.Join(names, ", "))
}

// Set changes the seed or one [Parameter], as in Set("load", "0.3"). In a mix, the key starts with the component's
// name, as in "web.load"; "seed", "hosts", "rate" and "duration" alone set the mix's own keys. Set refuses an unknown
// key, but a parameter's value is checked only by [Spec.Generate].
func (s *Spec) Set(key, value string) error {
	return s.set(strings.TrimSpace(key), param.Value{Text: strings.TrimSpace(value)})
}

// Apply is [Spec.Set] for a key of another TOML file, such as a study. A path in the value is relative to that file,
// and if [Spec.Generate] refuses the value, its error starts with the entry's place. From then on, errors name
// parameters as keys and not as flags.
func (s *Spec) Apply(e tomlfile.Entry) error {
	s.asKeys = true
	return s.set(strings.TrimSpace(e.Key), valueOf(e))
}

// Only makes Generate leave out all components of a mix but the named one. The trace keeps the whole mix's number of
// hosts, and the component keeps its random draws, so it has the same traffic as in the mix.
func (s *Spec) Only(component string) error {
	d, err := s.component(component)
	if err == nil {
		s.only = d.name()
	}
	return err
}

func (s *Spec) set(key string, value param.Value) error {
	switch dot := strings.LastIndex(key, "."); {
	case wording.Fold(key) == "seed":
		seed, err := strconv.ParseInt(value.Text, 10, 64)
		if err != nil {
			return fmt.Errorf("the seed is %.40q, but must be a whole number", value.Text)
		}
		s.seed = seed
	case s.path == "":
		return s.components[0].set(key, value)
	case dot >= 0:
		d, err := s.component(key[:dot])
		if err != nil {
			return err
		}
		return d.set(key[dot+1:], value)
	case slices.Contains(sharedKeys, wording.Fold(key)):
		s.shared[wording.Fold(key)] = value
	default:
		return fmt.Errorf("unknown key %.40q: a mix has seed, %s, and other keys belong to a component",
			key, strings.Join(sharedKeys, ", "))
	}
	return nil
}

// component returns the component with the given name, ignoring case.
func (s *Spec) component(name string) (*description, error) {
	var names []string
	for _, d := range s.components {
		if strings.EqualFold(d.name(), name) {
			return d, nil
		}
		names = append(names, d.name())
	}
	return nil, fmt.Errorf("no component is named %q: did you mean %s?", name, wording.Nearest(name, names))
}

func (d *description) set(key string, value param.Value) error {
	switch wording.Fold(key) {
	case "seed":
		return errors.New("the seed belongs to the whole mix: " +
			"set it there, or give the component another name for other draws")
	case "kind":
		return errors.New("a component's kind cannot be overridden: change it in the file")
	}
	name, err := declare(d.kind, true).env.Resolve(key)
	if err == nil {
		d.values[name] = value
	}
	return err
}
