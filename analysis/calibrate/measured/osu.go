package measured

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// osuTitleLine captures the text before a title, the full name, an accelerator such as "-CUDA", and the test.
	osuTitleLine = regexp.MustCompile(`^(.*?)# ?(OSU (?:MPI(-\w+)? )?([\w /+-]{1,80}?)) Test\b`)
	osuPairs     = regexp.MustCompile(`\[ ?pairs: ?(\S+?) ?\] ?\[ ?window size: ?(\S+?) ?\]`)

	// osuBenchmarks is keyed by the title's words in lower case.
	osuBenchmarks = map[string]Table{
		"latency":                           {Name: "osu_latency", Test: PingPong, Ranks: 2},
		"multi latency":                     {Name: "osu_multi_lat", Test: PingPong, AllPairs: true},
		"bandwidth":                         {Name: "osu_bw", Test: Window, Ranks: 2},
		"bi-directional bandwidth":          {Name: "osu_bibw", Test: TwoWayWindow, Ranks: 2},
		"multiple bandwidth / message rate": {Name: "osu_mbw_mr", Test: Window, AllPairs: true},
		"allreduce latency":                 {Name: "osu_allreduce", Test: Allreduce},
		"reduce latency":                    {Name: "osu_reduce", Test: Reduce},
		"broadcast latency":                 {Name: "osu_bcast", Test: Broadcast},
		"allgather latency":                 {Name: "osu_allgather", Test: Allgather},
		"gather latency":                    {Name: "osu_gather", Test: Gather},
		"scatter latency":                   {Name: "osu_scatter", Test: Scatter},
		"barrier latency":                   {Name: "osu_barrier", Test: Barrier},

		"all-to-all personalized exchange latency": {Name: "osu_alltoall", Test: Alltoall},
	}
)

const gpuBuffers = "buffers on a GPU are not modelled"

// osuTitle opens a table and reports true if the line is an OSU title.
func (p *parser) osuTitle(line, rank string) bool {
	m := find(osuTitleLine, "OSU", line)
	if m == nil {
		return false
	}
	t, known := osuBenchmarks[strings.ToLower(m[4])]
	if !known {
		t.Name = m[2]
	}
	s := p.openSection(t, m[1], rank)
	s.pairs = t.Ranks / 2
	if m[3] != "" {
		s.leaveOut(gpuBuffers)
	}
	return true
}

// osuComment reads the settings that OSU prints under a title.
func (p *parser) osuComment(line string) {
	s := p.open
	if s == nil || s.imb {
		return
	}
	switch m := osuPairs.FindStringSubmatch(line); {
	case m != nil && s.started:
		p.openUntitled()
	case m != nil && m[2] == "varied":
		s.leaveOut("its window size varies, so run it without -V")
	case m != nil && s.AllPairs:
		s.pairs = s.count("number of pairs", m[1])
		s.Ranks = 2 * s.pairs
		if s.Test.Windowed() {
			s.Window = s.count("window size", m[2])
		}
	case strings.Contains(line, "Send Buffer on") && !s.started:
		if strings.Count(line, "HOST (H)") != 2 {
			s.leaveOut(gpuBuffers)
		} else if s.skip == gpuBuffers {
			s.skip = "" // A build for GPUs ran with both buffers on the host.
		}
	case strings.Contains(line, "Datatype:"):
		// Versions differ in whether the header comes before this line or after it.
		if s.started && (len(s.datatypes) == 0 || slices.Contains(s.datatypes, line)) {
			p.openUntitled()
		} else if s.started {
			p.flush()
		}
		if len(s.datatypes) < 16 { // OSU has three, and the bound keeps the search short.
			s.datatypes = append(s.datatypes, line)
		}
	}
}
