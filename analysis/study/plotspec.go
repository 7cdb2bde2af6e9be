package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/vef/support/picture"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A plot is a checked [[plot]] table, as study.json keeps it. [Plot] is what it gives once the runs are gathered.
type plot struct {
	File  string `json:"file"`
	Title string `json:"title,omitempty"`
	X     string `json:"x"`
	Y     string `json:"y"`
	// Part is "job", "class" or "component", or "" for whole runs. Which is the number or name of the part to show, or
	// "each".
	Part  string `json:"part,omitempty"`
	Which string `json:"which,omitempty"`
	// Where keeps the runs in which each of these parameters has one of these values.
	Where map[string][]string `json:"where,omitempty"`
	LogX  *bool               `json:"log_x,omitempty"` // nil to go by the values
	LogY  bool                `json:"log_y,omitempty"`
	// Pooled is set if only the seed varies and x was not given: all seeds then make one point.
	Pooled bool `json:"pooled,omitempty"`
}

const (
	defaultFigure = "figure.png"
	eachPart      = "each"
	// maxLines is the number of line styles that a chart has, and maxPanels the most plots in one picture.
	maxLines  = 21
	maxPanels = 12
)

func isFigureName(name string) bool {
	return picture.Format(name) != "" && !strings.ContainsAny(name, `/\:`)
}

// isPart reports whether key is "job", "class" or "component".
func isPart(key string) bool {
	return key != "" && slices.ContainsFunc(resultTables(), func(l resultTable) bool { return l.part == key })
}

// set applies one key of a [[plot]] table.
func (p *plot) set(e entry) error {
	key, isWhere := strings.CutPrefix(e.Key, "where.")
	switch on, err := strconv.ParseBool(e.Value); {
	case isWhere:
		p.Where[key] = nil
		if e.Items == nil {
			e.Items = []entry{e}
		}
		for _, item := range e.Items {
			p.Where[key] = append(p.Where[key], item.Value)
		}
	case key == "x":
		p.X = studyfile.NormalKey(e.Value)
	case key == "y":
		p.Y = studyfile.NormalKey(e.Value)
	case key == "title":
		p.Title = e.Value
	case key == "file" && !isFigureName(e.Value):
		return e.Errorf("file is %q, but must be a name without a folder that ends in .png, .svg or .pdf", e.Value)
	case key == "file":
		p.File = e.Value
	case isPart(key) && p.Part != "":
		return e.Errorf("the plot has both %s and %s: keep one", p.Part, key)
	case isPart(key):
		p.Part, p.Which = key, strings.TrimSpace(e.Value)
	case key != "log_x" && key != "log_y":
		return e.Errorf("unknown key %q: a plot has x, y, job, class, component, where, log_x, log_y, title and file",
			key)
	case err != nil:
		return e.Errorf("%s is %q, but must be true or false", key, e.Value)
	case key == "log_x":
		p.LogX = &on
	default:
		p.LogY = on
	}
	return nil
}

// newPlot makes a plot from the keys of a [[plot]] table, and checks it against the study's dimensions. values returns
// the distinct values of a dimension.
func newPlot(entries []entry, dimensions []string, values func(key string) []string) (plot, error) {
	p := plot{File: defaultFigure, Where: map[string][]string{}}
	for _, e := range entries {
		if err := p.set(e); err != nil {
			return p, err
		}
	}
	at := func(key string) entry {
		if e, given := studyfile.Last(entries, key); given || len(entries) == 0 {
			return e
		}
		return entries[0]
	}
	if p.X == "" && len(dimensions) > 0 {
		p.X = defaultX(dimensions)
		p.Pooled = p.X == studyfile.SeedKey
	}
	switch {
	case isPart(p.X) && p.Part != "" && p.Part != p.X:
		return p, at("x").Errorf("x is %s, so the plot cannot be of a %s: leave out one or the other", p.X, p.Part)
	case isPart(p.X):
		p.Part, p.Which = p.X, cmp.Or(p.Which, eachPart)
	case !slices.Contains(dimensions, p.X) && fabricCount(p.X) == nil:
		return p, at("x").Errorf("x is %q, but must be what the study varies: one of %s; or a count of the fabric: "+
			"hosts, switches, ports or cables", p.X,
			strings.Join(append(slices.Clone(dimensions), "job", "class", "component"), ", "))
	}
	if _, _, err := p.metric(); err != nil {
		return p, at("y").Errorf("%w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Where)) {
		where := at("where." + key)
		if !slices.Contains(dimensions, key) {
			return p, where.Errorf("where has %q, but the study varies only %s", key, strings.Join(dimensions, ", "))
		}
		if !slices.ContainsFunc(values(key), func(value string) bool { return slices.Contains(p.Where[key], value) }) {
			return p, where.Errorf("where keeps no run, since %s is only %s", key, strings.Join(values(key), ", "))
		}
	}
	lines, longest := 1, 1
	for _, key := range dimensions {
		if key != p.X && key != studyfile.SeedKey {
			kept := min(len(values(key)), cmp.Or(len(p.Where[key]), studyfile.MaxRuns))
			lines, longest = min(lines*kept, studyfile.MaxRuns), max(longest, kept)
		}
	}
	if fabricCount(p.X) != nil { // one dimension will run along the lines, but only the results tell which
		lines /= longest
	}
	if lines > maxLines {
		return p, at("x").Errorf("the plot would have %d lines, and has styles for %d: keep some values with where",
			lines, maxLines)
	}
	return p, nil
}

// defaultX returns the first dimension other than the seed, or the seed if nothing else varies.
func defaultX(dimensions []string) string {
	return dimensions[max(slices.IndexFunc(dimensions, func(key string) bool { return key != studyfile.SeedKey }), 0)]
}

// metric returns the table and the column that the plot's y names.
func (p *plot) metric() (*resultTable, *metric, error) {
	all := resultTables()
	named := func(m *metric) bool { return m.name == p.Y }
	l := find(all, func(l *resultTable) bool { return l.part == p.Part })
	if l == nil {
		return nil, nil, fmt.Errorf("a plot is of a %q, which this vefkit does not know: upgrade it", p.Part)
	}
	if m := find(l.metrics, named); m != nil {
		return l, m, nil
	}
	switch other := find(all, func(l *resultTable) bool { return find(l.metrics, named) != nil }); {
	case p.Y == "":
		return nil, nil, fmt.Errorf("the plot has no y: name a column of %s.parquet, such as duration_p99_ps", l.name)
	case other != nil && other.part == "":
		return nil, nil, fmt.Errorf("y is %s, which %s.parquet lacks: leave out %s for that of the whole run",
			p.Y, l.name, p.Part)
	case other != nil:
		return nil, nil, fmt.Errorf("y is %s, which is a column of %s.parquet: set %s to one, or to each",
			p.Y, other.name, other.part)
	}
	var names []string
	for _, m := range l.metrics {
		names = append(names, m.name)
	}
	nearest := wording.Nearest(p.Y, names)
	return nil, nil, fmt.Errorf("y is %q, which is no column of %s.parquet: did you mean %s?", p.Y, l.name, nearest)
}

// checkPlots returns the study's plots, or an error if one cannot be drawn. A study without any gets those of the
// default plots that can be drawn.
func (s *Study) checkPlots(drafts []*draft) ([]plot, error) {
	values := func(key string) (distinct []string) {
		seen := map[string]bool{}
		for _, d := range drafts {
			if value := d.Values[key]; !seen[value] {
				distinct, seen[value] = append(distinct, value), true
			}
		}
		return distinct
	}
	lacksMessages := slices.ContainsFunc(drafts, func(d *draft) bool {
		return !slices.Contains(d.Config.Output.Tables, "messages")
	})
	plots, panels := []plot{}, map[string]int{}
	for _, entries := range s.file.Plots {
		p, err := newPlot(entries, s.file.Dimensions(), values)
		if err != nil {
			return nil, err
		}
		at, _ := studyfile.Last(entries, "y") // which newPlot has required
		panels[p.File]++
		switch {
		case panels[p.File] > maxPanels:
			return nil, at.Errorf("%s would hold over %d plots: give some another file", p.File, maxPanels)
		case !s.file.Alone && (strings.HasPrefix(p.Y, "alone_") || p.Y == "sharing_slowdown"):
			return nil, at.Errorf("the plot of %s needs each job's run alone: add alone = true at the top", p.Y)
		case p.needsMessages() && lacksMessages:
			return nil, at.Errorf("the plot of %s needs the messages table: add it to output.tables", p.Y)
		}
		plots = append(plots, p)
	}
	usual := [][]entry{{{Key: "y", Value: "makespan_ps"}}, {{Key: "y", Value: "duration_p99_ps"}}}
	if s.file.Alone {
		part := map[bool]string{true: "job", false: "component"}[len(drafts[0].Sources) > 1]
		usual = append(usual, []entry{{Key: "y", Value: "sharing_slowdown"}, {Key: part, Value: eachPart}})
		if len(s.file.Dimensions()) == 0 || defaultX(s.file.Dimensions()) == studyfile.SeedKey {
			usual[2][1] = entry{Key: "x", Value: part}
		}
	}
	for i := 0; len(s.file.Plots) == 0 && i < len(usual); i++ {
		if p, err := newPlot(usual[i], s.file.Dimensions(), values); err == nil {
			plots = append(plots, p)
		}
	}
	return plots, nil
}

// needsMessages reports whether the plot's metric is computed from each run's messages table.
func (p *plot) needsMessages() bool {
	ofJob := slices.Contains([]string{
		"tasks", "time_ps", "recorded_ps", "wait_share", "buffered_sends", "alone_time_ps", "sharing_slowdown",
		"ideal_time_ps", "parallel_efficiency", "load_balance", "serialisation_efficiency", "transfer_efficiency",
		"step_time_ps", "exposed_ps", "bus_bandwidth_bytes_per_s",
	}, p.Y) || fabricCount(p.Y) != nil
	return p.Y == "fairness" || p.Y == "receiver_throughput_bps" || p.Part != "" && (p.Part != "job" || !ofJob)
}
