package studyfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/provenance"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
	"github.com/vefkit/vefkit/workloads"
)

// A Setup is the configuration of one run, and the source of each job's trace.
type Setup struct {
	Config  config.Config // has a job for each source, without its trace
	Sources []Source
	// Changes has a warning for each changed input that the run takes from a fabric which is a run's config.toml.
	Changes []string

	layers [3][]entry // the keys that it was made from, as in a combination
}

// A Source says where a job's trace comes from: the file Path, or else the workload that Keys describe.
type Source struct {
	Path string
	Keys []tomlfile.Entry
	Only string // the one component of a mix to generate

	place entry // the key that names the trace, the kind or the mix; empty if the fabric's file has the trace
}

var errNoJobs = errors.New(`there is nothing to replay: add traces = ["FILE"], or a [[workload]]`)

// seedStride is the difference between the seeds of a run's workloads, so that no two share a seed across runs.
const seedStride = 1 << 32

// newSetup applies a run's keys, and checks what it can without reading a trace. fabrics caches the fabrics that have
// been read, by name.
func newSetup(layers [3][]entry, fabrics map[string]*fabric) (*Setup, error) {
	all := slices.Concat(layers[:]...)
	base, err := baseFabric(all, fabrics)
	if err != nil {
		return nil, err
	}
	c := base.config
	generated, err := workloadsOf(all)
	if err != nil {
		return nil, err
	}
	traces, named := Last(all, tracesKey)
	if named || len(generated) > 0 {
		setTraces(&c, traces)
	}
	for _, layer := range layers {
		err := c.Apply(slices.DeleteFunc(slices.Clone(layer), func(e entry) bool {
			return e.Key == FabricKey || e.Key == tracesKey || strings.HasPrefix(e.Key, WorkloadPrefix)
		})...)
		if err != nil {
			return nil, err
		}
	}
	s := &Setup{Config: c, layers: layers}
	var savedTraces []string
	for i := 0; i < len(c.Jobs) && c.Jobs[i].Trace != ""; i++ {
		place, isSet := Last(all, fmt.Sprintf("job.%d.trace", i))
		if !isSet {
			place = traces
		}
		path := c.Jobs[i].Trace
		if !isSet && !named {
			path = base.saved.Find(path)
			savedTraces = append(savedTraces, path)
		}
		s.Sources = append(s.Sources, Source{Path: path, place: place})
	}
	s.Changes = slices.Concat(base.unchecked, base.saved.CheckExternal(nil), base.saved.CheckFiles(c, savedTraces...))
	_, seeded := Last(all, SeedKey)
	for i, w := range generated {
		if _, isMix := Last(w.Keys, "mix"); seeded || !isMix {
			seed := strconv.FormatInt(c.Seed+int64(i)*seedStride, 10)
			w.Keys = slices.Insert(w.Keys, 0, entry{Key: SeedKey, Value: seed})
		}
		if _, err := w.Spec(); err != nil {
			return nil, err
		}
		s.Sources = append(s.Sources, w)
	}
	switch {
	case len(s.Sources) == 0:
		return nil, errNoJobs
	case len(c.Jobs) > len(s.Sources):
		return nil, s.Locate(fmt.Errorf("job.%d has settings, but the last job is job.%d: "+
			"the traces count from 0, and the workloads follow", len(c.Jobs)-1, len(s.Sources)-1))
	}
	s.Config.Jobs = slices.Concat(c.Jobs, make([]config.Job, len(s.Sources)-len(c.Jobs)))
	for i := range s.Config.Jobs {
		s.Config.Jobs[i].Trace = ""
	}
	return s, s.Config.MakePathsAbsolute()
}

// Last returns the last entry with a key, which overrides the earlier ones, and whether there is any.
func Last(entries []tomlfile.Entry, key string) (tomlfile.Entry, bool) {
	for _, e := range slices.Backward(entries) {
		if e.Key == key {
			return e, true
		}
	}
	return entry{}, false
}

// A fabric is a preset or a file that runs start from.
type fabric struct {
	config    config.Config
	saved     provenance.Inputs // empty unless the file is a run's config.toml
	unchecked []string          // a warning, if that run's run.json cannot be read
}

// baseFabric returns the preset or the file that the key fabric names, or the default preset.
func baseFabric(all []entry, fabrics map[string]*fabric) (*fabric, error) {
	key, given := Last(all, FabricKey)
	name := key.Path()
	if !given {
		name = config.DefaultPreset
	} else if key.Value == "" {
		return nil, key.Errorf("fabric is empty: name a file, or one of %s", strings.Join(config.Presets(), ", "))
	} else if config.IsPreset(key.Value) {
		name = key.Value
	}
	if fabrics[name] != nil {
		return fabrics[name], nil
	}
	c, err := config.Fabric(provenance.ConfigPath(name))
	if err != nil {
		return nil, key.Errorf("fabric: %w", err)
	}
	f := new(fabric)
	if !config.IsPreset(name) {
		if err := f.saved.Add(name); err != nil {
			f.unchecked = []string{err.Error()}
		}
	}
	f.saved.FindFiles(&c)
	f.config, fabrics[name] = netmodel.Unresolve(c), f
	return f, nil
}

// setTraces gives the jobs the files in the key traces, in place of any that the fabric's file named.
func setTraces(c *config.Config, traces entry) {
	files := traces.Items
	if files == nil && traces.File != "" {
		files = []entry{traces}
	} else if files == nil {
		for path := range strings.FieldsFuncSeq(traces.Value, func(r rune) bool { return r == ',' }) {
			files = append(files, entry{Value: path})
		}
	}
	c.Jobs = slices.Concat(c.Jobs, make([]config.Job, max(len(files)-len(c.Jobs), 0)))
	for i := range c.Jobs {
		c.Jobs[i].Trace = ""
		if i < len(files) {
			c.Jobs[i].Trace = files[i].Path()
		}
	}
}

// workloadsOf returns a run's workloads. Workload N gets the keys workload.N.KEY, and every workload gets the keys
// workload.KEY.
func workloadsOf(all []entry) (sources []Source, _ error) {
	count, highest := 0, entry{}
	for _, e := range all {
		if key, ok := strings.CutPrefix(e.Key, WorkloadPrefix); ok {
			if n, _, _ := cutNumber(key); n >= count {
				count, highest = n+1, e
			}
		}
	}
	for i := range count {
		var w Source
		for _, e := range all {
			key, ok := strings.CutPrefix(e.Key, WorkloadPrefix)
			if n, rest, isNumbered := cutNumber(key); ok && (!isNumbered || n == i) {
				e.Key = rest
				w.Keys = append(w.Keys, e)
			}
		}
		kind, isKind := Last(w.Keys, "kind")
		mix, isMix := Last(w.Keys, "mix")
		if isKind == isMix {
			at := append(w.Keys, highest)[0]
			return nil, at.Errorf(`workload %d needs either a kind, as in kind = "flows", `+
				`or a file, as in mix = "FILE.toml"`, i)
		}
		w.place = kind
		if isMix {
			w.place = mix
		}
		sources = append(sources, w)
	}
	return sources, nil
}

// Spec returns the source's workload. It reads the file of a mix each time, since a Spec cannot be copied.
func (w Source) Spec() (*workloads.Spec, error) {
	from, isMix := Last(w.Keys, "mix")
	open, name := workloads.Load, from.Path()
	if !isMix {
		from, _ = Last(w.Keys, "kind")
		open, name = workloads.New, from.Value
	}
	spec, err := open(name)
	if err != nil {
		return nil, from.Errorf("%w", err)
	}
	for _, e := range w.Keys {
		if e.Key == "kind" || e.Key == "mix" {
			continue
		}
		if err := spec.Apply(e); err != nil {
			return nil, e.Errorf("in the workload: %w", err)
		}
	}
	if w.Only != "" {
		err = spec.Only(w.Only)
	}
	return spec, err
}
