package measured

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// An imbBanner holds what the lines at the top of a run say about all its tables.
type imbBanner struct {
	window string // window is the size of a window as text, or "" if there was no banner.
	skip   string // skip is the reason for leaving every table out, if there is one.
}

var (
	imbBannerLine = regexp.MustCompile(
		`# ?Intel ?\(R\) MPI Benchmark\D*(\d+)(?:\.(\d+))?.*, ?([\w-]{1,20}) part( \(GPU\))?`)
	imbTitleLine = regexp.MustCompile(`^(.*?)# ?Benchmarking ((Multi-)?(\w{1,40}))(?: \(.*)?$`)
	imbProcesses = regexp.MustCompile(`#processes ?= ?([^ ;]+)`)
	imbGroups    = regexp.MustCompile(`\( ?(\S+) groups of (\S+) processes each`)
	imbFirstPair = regexp.MustCompile(`^# ?Group 0: 0 (\d+)$`)
	imbWindow    = regexp.MustCompile(`-window_size[ =](\S+)`)

	// imbTests is keyed by the title's name in lower case.
	imbTests = map[string]Test{
		"pingpong": PingPong, "pingpongspecificsource": PingPong, "pingponganysource": PingPong,
		"uniband": Window, "biband": TwoWayWindow, "sendrecv": Sendrecv,
		"allreduce": Allreduce, "reduce": Reduce, "bcast": Broadcast, "allgather": Allgather,
		"alltoall": Alltoall, "gather": Gather, "scatter": Scatter, "barrier": Barrier,
	}
)

// imbTitle reads the banner of a run or the title of a table, and reports whether the line is either.
func (p *parser) imbTitle(line, rank string) bool {
	if m := find(imbBannerLine, "MPI Benchmark", line); m != nil {
		p.closeSection()
		p.banner = imbBanner{window: strconv.Itoa(defaultWindow)}
		year, _ := strconv.Atoi(m[1])
		if update, _ := strconv.Atoi(m[2]); year > 2021 || year == 2021 && update >= 2 {
			p.banner.window = "256" // The release notes of 2021.2 give this new default, which no table shows.
		}
		if m[3] != "MPI-1" && m[3] != "MPI1" {
			p.banner.skip = "it is from IMB's " + m[3] + " part, and only IMB-MPI1 is modelled"
		} else if m[4] != "" {
			p.banner.skip = gpuBuffers
		}
		return true
	}
	if p.open == nil && strings.Contains(line, "#") { // The banner repeats the command line.
		if m := find(imbWindow, "-window_size", line); m != nil {
			p.banner.window = m[1]
		}
		if p.banner.skip == gpuBuffers && strings.Contains(line, "-mem_alloc_type cpu") {
			p.banner.skip = ""
		}
	}
	m := find(imbTitleLine, "Benchmarking", line)
	if m == nil {
		return false
	}
	test, multi := imbTests[strings.ToLower(m[4])], m[3] != ""
	s := p.openSection(Table{Name: "IMB " + m[2], Test: test, AllPairs: multi || test.Windowed()}, m[1], rank)
	s.imb, s.tentative = true, test == ""
	s.leaveOut(p.banner.skip)
	switch {
	case multi && test != PingPong && !test.Windowed():
		s.leaveOut("several groups at once are not modelled, so run it without -multi")
	case test.Windowed() && p.banner.window != "":
		s.Window = s.count("window size", p.banner.window)
	case test.Windowed():
		p.warn(p.line, "%s has no banner, so its window is taken as 64 messages; from IMB 2021.2 it is 256", s.Name)
	}
	return true
}

// imbComment reads the lines that say which ranks took part, and the line that ends a run.
func (p *parser) imbComment(line string) {
	s := p.open
	if strings.Contains(line, "All processes entering MPI_Finalize") {
		p.closeSection()
		p.banner = imbBanner{}
		return
	}
	if s == nil || !s.imb || s.columns != nil {
		return
	}
	groups, members := "", ""
	if m := imbProcesses.FindStringSubmatch(line); m != nil {
		members = m[1]
	} else if m := imbGroups.FindStringSubmatch(line); m != nil {
		groups, members = m[1], m[2]
	} else {
		m := imbFirstPair.FindStringSubmatch(line)
		if half := s.Ranks / 2; m != nil && s.skip == "" && m[1] != strconv.Itoa(half) {
			p.warn(p.line, "%s paired rank 0 with rank %.9s, but is read as if with rank %d: run it with -map %dx2",
				s.Name, m[1], half, half)
		}
		return
	}
	each := s.count("number of processes", members)
	s.groups = s.count("number of groups", cmp.Or(groups, "1"))
	s.Ranks, s.pairs, s.tentative = s.groups*each, each/2, false // A rate is that of one group.
	switch {
	case each == 1:
		s.leaveOut("a single rank sends nothing")
	case s.Ranks > maxCount:
		s.leaveOut("its number of ranks is not plausible")
	case s.groups > 1 && each != 2:
		s.leaveOut("several groups of more than two ranks are not modelled")
	}
}
