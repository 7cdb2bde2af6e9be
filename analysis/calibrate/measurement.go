package calibrate

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Layout says where a benchmark's ranks ran. The ranks are taken to fill one node after another.
type Layout struct {
	// Nodes counts the nodes.
	Nodes int `json:"nodes"`
	// RanksPerNode counts the ranks on each node.
	RanksPerNode int `json:"ranks_per_node"`
}

// String returns the layout as NODESxRANKS, the form that follows the @ in an argument of [Read].
func (l Layout) String() string { return fmt.Sprintf("%dx%d", l.Nodes, l.RanksPerNode) }

func (l Layout) ranks() int { return l.Nodes * l.RanksPerNode }

// A Measurement is one table of a benchmark's output, with the layout that the benchmark ran on.
type Measurement struct {
	measured.Table
	Layout
	// CheckOnly means that the table is predicted, but left out of the fit.
	CheckOnly bool
}

// place returns "file:line" for messages.
func (m *Measurement) place() string { return fmt.Sprintf("%s:%d", document.Printable(m.File), m.Line) }

// isPaired reports whether the test runs between pairs of ranks, as ping-pongs and bandwidth tests do.
func (m *Measurement) isPaired() bool { return m.Test == measured.PingPong || m.Test.Windowed() }

func (m *Measurement) crossesFabric() bool { return m.Nodes > 1 }

// hasIntraNodeTraffic reports whether some of the test's messages go between the ranks of one node.
func (m *Measurement) hasIntraNodeTraffic() bool {
	return m.RanksPerNode > 1 && (m.Nodes == 1 || !m.isPaired())
}

func (m *Measurement) reduces() bool {
	return m.Test == measured.Allreduce || m.Test == measured.Reduce
}

func (m *Measurement) largest() measured.Point { return m.Points[len(m.Points)-1] }

const (
	// maxRanks is far above any real calibration, and keeps a typing error from filling the memory.
	maxRanks = 1 << 16
	// minNetworkLatency is below the half round trip of known MPI ping-pongs through a switch, and above that of most
	// ping-pongs within a node.
	minNetworkLatency = 800 * unit.Nanosecond
)

var layoutSuffix = regexp.MustCompile(`^(.+)@\s*(\d{1,9})\s*[xX×*]\s*(\d{1,9})$`)

// Read returns the measurements in a file. argument is FILE or FILE@NODESxRANKS, where RANKS counts the ranks on each
// node. The default layout is 2x1. The warnings name what was left out, and each layout that had to be guessed.
func Read(argument string) (found []Measurement, warnings []string, _ error) {
	path, layout, stated, err := splitLayout(argument)
	if err != nil {
		return nil, nil, err
	}
	tables, warnings, err := measured.Read(path)
	if err != nil {
		return nil, nil, err
	}
	for _, table := range tables {
		m := Measurement{Table: table, Layout: layout}
		warning, err := m.fitLayout(stated)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", m.place(), err)
		}
		if warning != "" {
			warnings = append(warnings, m.place()+": "+warning)
		}
		found = append(found, m)
	}
	return found, append(warnings, followPingPongs(found, stated && layout.ranks() == 2)...), nil
}

// followPingPongs moves a file's two-rank bandwidth tests into one node if all the file's ping-pongs ran within one. It
// does nothing if the layout is certain, because the user has stated it for exactly two ranks.
func followPingPongs(found []Measurement, certain bool) (warnings []string) {
	isPingPong := func(m Measurement) bool { return m.Test == measured.PingPong }
	acrossHosts := func(m Measurement) bool { return m.isPingPongAcrossHosts() }
	if certain || !slices.ContainsFunc(found, isPingPong) || slices.ContainsFunc(found, acrossHosts) {
		return nil
	}
	for i := range found {
		if m := &found[i]; m.streamsAcrossHosts() && m.ranks() == 2 {
			m.Layout = Layout{1, 2}
			warnings = append(warnings, fmt.Sprintf("%s: %s is taken to have run within one node, "+
				"as the file's ping-pong did: if it did not, give it in a file of its own", m.place(), m.Name))
		}
	}
	return warnings
}

func byTime(a, b measured.Point) int { return cmp.Compare(a.Time, b.Time) }

// splitLayout divides an argument of [Read] into the path and the layout, and reports whether the argument states a
// layout. An existing file whose name has an @ is taken whole.
func splitLayout(argument string) (path string, _ Layout, stated bool, _ error) {
	_, err := os.Stat(argument)
	parts := layoutSuffix.FindStringSubmatch(argument)
	if err == nil || !strings.Contains(argument, "@") {
		return argument, Layout{2, 1}, false, nil
	}
	if parts == nil {
		return "", Layout{}, false, fmt.Errorf("%s is no file, and does not end in a layout: write FILE@NODESxRANKS, "+
			"as in allreduce.txt@4x32 for 4 nodes of 32 ranks each", document.Printable(argument))
	}
	nodes, _ := strconv.Atoi(parts[2]) // the pattern has only short numbers
	each, _ := strconv.Atoi(parts[3])
	if layout := (Layout{nodes, each}); layout.ranks() >= 2 && layout.ranks() <= maxRanks {
		return parts[1], layout, true, nil
	}
	return "", Layout{}, false, fmt.Errorf("%s has %d ranks in all, but must have from 2 to %d: "+
		"the second number is the ranks on each node",
		document.Printable(argument), nodes*each, maxRanks)
}

// fitLayout changes m.Layout from the layout of the whole job to that of the table's ranks, which may be only the job's
// first ranks. It also recognizes a ping-pong that ran within one node. stated says whether the user gave the layout.
func (m *Measurement) fitLayout(stated bool) (warning string, _ error) {
	job, ranks := m.Layout, m.Ranks
	switch {
	case ranks == 0 && !stated && !m.isPaired():
		warning = fmt.Sprintf("%s does not say where it ran, and is taken to have had 2 nodes of 1 rank: "+
			"if it had others, add @NODESxRANKS to the file's name", m.Name)
	case ranks == 0 || ranks == job.ranks():
	case ranks > job.ranks():
		return "", fmt.Errorf("%s had %d ranks, and %s has only %d: "+
			"add @NODESxRANKS to the file's name, with the ranks on each node", m.Name, ranks, job, job.ranks())
	case ranks == 2 && job.Nodes > 1 && strings.HasPrefix(m.Name, "osu_"):
		// OSU's two-rank tests refuse more ranks, so this test had a launch of its own within the job.
		m.Layout, stated = Layout{2, 1}, false
	case ranks <= job.RanksPerNode:
		m.Layout = Layout{1, ranks}
	case ranks%job.RanksPerNode == 0:
		m.Nodes = ranks / job.RanksPerNode
	default:
		return "", fmt.Errorf("%s had %d ranks, which do not fill nodes of %d: "+
			"run it with -npmin %d, or on whole nodes", m.Name, ranks, job.RanksPerNode, job.ranks())
	}
	if m.isPaired() && m.ranks()%2 == 1 {
		return "", fmt.Errorf("%s runs in pairs, and %s has an odd number of ranks: correct the layout", m.Name, job)
	}
	if m.Test != measured.PingPong {
		return warning, nil
	}
	least := slices.MinFunc(m.Points, byTime).Time
	const remedy = "run it with one rank on each of two nodes, as by srun -N2 --ntasks-per-node=1"
	switch isQuick := least < minNetworkLatency && m.crossesFabric(); {
	case isQuick && stated:
		warning = fmt.Sprintf("this ping-pong takes only %s, which is usual within one node and rare between two: "+
			"if its ranks shared a node, give it as @1x%d and %s", least.Rounded(), m.ranks(), remedy)
	case isQuick:
		m.Layout = Layout{1, m.ranks()}
		warning = fmt.Sprintf("this ping-pong takes only %s, so it ran within one node, and is used for that: "+
			"for the network, %s. If it did cross the network, give it as @2x1", least.Rounded(), remedy)
	case !m.crossesFabric() && job.Nodes > 1:
		warning = fmt.Sprintf("this ping-pong had the first ranks of %s, so it ran within one node, "+
			"and is used for that: for the network, %s", job, remedy)
	}
	return warning, nil
}
