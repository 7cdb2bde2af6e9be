package gpu

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A family is the groups that play one part in the job, such as all its tensor-parallel ones. A job is resized by
// data parallelism: the groups of that family grow, and the others keep their size and are repeated.
type family struct {
	familyKey
	names []string
	grows bool
	// largestReduction is in bytes. It and reductions leave out groups that span pipeline stages, as gradients do not.
	largestReduction int64
	reductions       int
	// shardReductions counts those of the reductions that sum a shard over its replicas.
	shardReductions int
}

type familyKey struct {
	description string
	grid        grid
	size        int
	isDefault   bool
}

// These match the descriptions that Megatron and PyTorch's device meshes give their groups.
var (
	replicating = regexp.MustCompile(`(?i)replica|inter_(partial|dist)`)
	dataLike    = regexp.MustCompile(`(?i)data|(^|[^a-z])(d|dd|fsd|hsd)p([^a-z]|$)`)
	modelLike   = regexp.MustCompile(
		`(?i)tensor|model|expert|pipe|context|sequence|embed|(^|[^a-z])[tepcs]p([^a-z]|$)`)
)

// chooseGrowth decides which families grow, and checks that so many ranks can be divided into the groups.
func (j *job) chooseGrowth(ranks int, names []string) error {
	j.findFamilies()
	for _, name := range names {
		if !j.grow(func(f *family) bool { return f.description == name || slices.Contains(f.names, name) }) {
			var known []string
			for _, f := range j.families {
				known = append(known, f.name())
			}
			return fmt.Errorf("%s has no collectives in a process group %q: give --grow one of those that have (%s)",
				j.Path, name, cmp.Or(wording.List(known), "none"))
		}
	}
	// Where the model is both sharded and replicated, only the replicas become more.
	chosen := len(names) > 0 ||
		j.grow(func(f *family) bool { return replicating.MatchString(f.description) }) ||
		j.grow(func(f *family) bool { return 2*f.shardReductions > f.reductions }) ||
		j.grow(func(f *family) bool { return dataLike.MatchString(f.description) })
	if !chosen {
		likeliest := j.gradientFamily()
		j.grow(func(f *family) bool { return f == likeliest })
	}
	j.grow(func(f *family) bool { return f.isDefault })
	if period := j.period(); ranks%period != 0 {
		return fmt.Errorf("%s: its process groups and pipelines repeat every %d ranks, which %d ranks do not: "+
			"give --ranks a multiple of that", j.Path, period, ranks)
	}
	return nil
}

func (j *job) findFamilies() {
	byKey := map[familyKey]*family{}
	for _, r := range j.Ranks {
		for _, g := range r.groups {
			key := familyKey{g.Description, g.grid, g.size, g.Ranks == nil}
			if byKey[key] == nil {
				byKey[key] = &family{familyKey: key}
				j.families = append(j.families, byKey[key])
			}
			g.family = byKey[key]
			g.family.names = append(g.family.names, g.Name)
			spansStages := g.Ranks == nil && j.axes != nil ||
				slices.ContainsFunc(g.Ranks, func(member int) bool { return j.stage(member) != j.stage(r.Number) })
			for _, index := range g.ops {
				op := &r.Ops[index]
				if !spansStages && (op.Operation == vef.Allreduce || op.Operation == vef.ReduceScatter) {
					g.family.largestReduction = max(g.family.largestReduction, op.Bytes)
					g.family.reductions++
					if op.shardOf != nil {
						g.family.shardReductions++
					}
				}
			}
		}
	}
}

// gradientFamily returns the family that seems to reduce the gradients, or nil: the one with the largest reduction.
// Where one tensor is reduced along two dimensions, it is the one with the fewest, since the other has the activations.
func (j *job) gradientFamily() (likeliest *family) {
	for _, f := range j.families {
		if f.largestReduction == 0 || modelLike.MatchString(f.description) {
			continue
		}
		if likeliest == nil || f.largestReduction > likeliest.largestReduction ||
			f.largestReduction == likeliest.largestReduction && f.reductions < likeliest.reductions {
			likeliest = f
		}
	}
	return likeliest
}

// grow makes the families grow for which chosen is true, and reports whether there is one.
func (j *job) grow(chosen func(*family) bool) (found bool) {
	for _, f := range j.families {
		if chosen(f) {
			f.grows, found = true, true
		}
	}
	return found
}

// period returns the number of ranks after which the groups and the pipelines repeat. It divides the recorded job's.
func (j *job) period() int {
	period := 1
	include := func(ranks int) { period *= ranks / gcd(period, ranks) }
	for _, a := range slices.Concat(j.axes, j.rings) {
		include(a.span())
	}
	for _, f := range j.families {
		switch outer := f.grid.outermost(); {
		case f.grows && outer.span() == j.world:
			include(outer.stride)
		case f.grows || outer.size == 0:
			include(j.world)
		default:
			include(outer.span())
		}
	}
	return period
}

// name returns what a user knows the family by, and can give to --grow.
func (f *family) name() string {
	if name := cmp.Or(f.description, f.names[0]); name != "" {
		return fmt.Sprintf("%.60q", name)
	}
	return "the default group"
}
