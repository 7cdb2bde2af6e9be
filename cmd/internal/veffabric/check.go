package veffabric

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel"
)

func check(c *cli.Context) error {
	f, err := loadFabricWithoutArguments(c)
	if err != nil {
		return err
	}
	var reroutes []netmodel.RerouteFindings
	var uncheckedReroutes int
	found, err := command.Await(c, "following the routes", func() (_ *netmodel.Findings, err error) {
		reroutes, uncheckedReroutes, err = f.CheckReroutes(c.Context, c.Bool("all"))
		if err != nil {
			return nil, err
		}
		return f.Check(c.Context, c.Bool("all"))
	})
	if err != nil {
		return err
	}
	lossless := f.HasLosslessLinks()
	problems := listProblems(f, found, lossless)
	canDeadlock := func(r netmodel.RerouteFindings) bool { return lossless && len(r.Cycle) > 0 }
	if at := slices.IndexFunc(reroutes, canDeadlock); at >= 0 && len(found.Cycle) == 0 {
		from := reroutes[at].From.Rounded()
		problems = append(problems, "the routes from "+from+" on can deadlock: "+f.DeadlockRemedy())
	}
	result := struct {
		OK bool `json:"ok"`
		netmodel.Description
		*netmodel.Findings
		Reroutes []netmodel.RerouteFindings `json:"reroutes,omitempty"`
	}{len(problems) == 0, f.Describe(), found, reroutes}

	var text lines
	text.add("fabric", "%s: hosts %d, switches %d", result.Kind, result.Hosts, result.Switches)
	text.addLanes(&result.Description)
	if !found.Complete {
		text.add("sample", "routes to %d of the hosts, and only those count below; --all follows every one",
			found.Destinations)
	}
	if result.Servers != nil {
		text.add("scale-up", "%s routes stay within a domain, and %s cross it to reach the fabric",
			number(float64(found.WithinDomain)), number(float64(found.Relayed)))
	}
	text.addFault("unreachable", found.Unreachable)
	text.addFault("loops", found.Looping)
	switch {
	case len(found.Cycle) == 0:
		text.add("deadlock", "no cycle among the lanes")
	case lossless:
		text.add("deadlock", "possible: each of these may wait for the next, and the last for the first")
	default:
		text.add("deadlock", "none, since the fabric drops; a lossless one could lock in this cycle")
	}
	for _, channel := range found.Cycle {
		text.add("", "%v", channel)
	}
	for i, switches := range slices.Sorted(maps.Keys(found.PathLengths)) {
		text.add(first(i, "path lengths"), "%s routes cross %d of the switches",
			number(found.PathLengths[switches]), switches)
	}
	for i, l := range found.RoutesPerLink {
		text.add(first(i, "routes a link"), "level %d: %s to %s, mean %s; the most on %s",
			l.Level, number(l.Min), number(l.Max), number(l.Mean), l.Busiest)
	}
	text.addLinkEvents(f)
	text.addReroutes(reroutes, uncheckedReroutes, lossless)
	if err := command.Print(c, result, text.String()); err != nil || result.OK {
		return err
	}
	return command.Failed(errors.New(strings.Join(problems, "\n")))
}

// listProblems returns the findings that make the check fail, each with its remedy.
func listProblems(f *netmodel.Fabric, found *netmodel.Findings, lossless bool) (problems []string) {
	for _, fault := range []netmodel.Fault{found.Unreachable, found.Looping} {
		if fault.Src != "" {
			problems = append(problems, fault.Cause)
		}
	}
	if len(found.Cycle) > 0 && lossless && found.Looping.Src == "" { // a loop is a cycle too
		problems = append(problems, "the fabric can deadlock: "+f.DeadlockRemedy())
	}
	return problems
}

func (l *lines) addFault(label string, f netmodel.Fault) {
	if f.Src == "" {
		l.add(label, "none")
	} else {
		l.add(label, "%s routes, such as that from %s to %s", number(f.Routes), f.Src, f.Dst)
	}
}

// first returns label for line 0 and "" for the rest, so that a list has its label once.
func first(line int, label string) string {
	if line > 0 {
		return ""
	}
	return label
}

// number prints a count of routes to a tenth. Counts have fractions where traffic is shared among several paths.
func number(x float64) string { return humanize.Commaf(math.Round(10*x) / 10) }
