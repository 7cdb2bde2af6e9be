package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file finds out whether a study compares machines of different sizes without saying so.

// A reading is a count of a run's fabric, such as its hosts, with the values of the run's parameters.
type reading struct {
	values map[string]string
	count  int
}

// movers returns those of the keys that change the count on their own: two readings differ in it, although they agree
// in all the other keys and in those that are held.
func movers(readings []reading, keys, held []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		others := slices.DeleteFunc(slices.Clone(keys), func(other string) bool { return other == key })
		others = append(others, held...)
		first := map[string]int{}
		for _, r := range readings {
			var group strings.Builder
			for _, other := range others {
				group.WriteString(r.values[other] + "\x00")
			}
			if count, isSeen := first[group.String()]; isSeen && count != r.count {
				return false
			}
			first[group.String()] = r.count
		}
		return true
	})
}

// countsHosts reports whether a key plainly is a number of hosts. A job's hosts say where it runs, and not how large
// the machine is.
func countsHosts(key string) bool {
	isSize := strings.HasPrefix(key, "topology.") || strings.HasPrefix(key, studyfile.WorkloadPrefix)
	return isSize && strings.HasPrefix(key[strings.LastIndex(key, ".")+1:], "hosts")
}

// A sizeChange is a difference in the runs' numbers of hosts that no key of the study plainly asks for.
type sizeChange struct {
	hosts []int    // the distinct numbers, rising
	keys  []string // the dimensions that cause it; empty if there is no such difference
}

// findSizeChange takes a reading of the hosts of each run.
func findSizeChange(p *plan, hosts []reading) sizeChange {
	declared := slices.DeleteFunc(slices.Clone(p.Parameters), func(key string) bool { return !countsHosts(key) })
	distinct := map[int]bool{}
	for _, r := range hosts {
		distinct[r.count] = true
	}
	return sizeChange{slices.Sorted(maps.Keys(distinct)), movers(hosts, p.Dimensions, declared)}
}

// sizeChangeOf is findSizeChange for the runs that have results.
func sizeChangeOf(p *plan, runs []*run) sizeChange {
	var hosts []reading
	for _, r := range runs {
		if r.result != nil {
			hosts = append(hosts, reading{r.Values, r.fabric.Hosts})
		}
	}
	return findSizeChange(p, hosts)
}

// span gives the numbers of hosts, as in "64 to 128 hosts", or "" if there is no change.
func (c sizeChange) span() string {
	if len(c.keys) == 0 {
		return ""
	}
	word := " to "
	if len(c.hosts) == 2 {
		word = " or "
	}
	return words.Whole(c.hosts[0]) + word + words.Whole(c.hosts[len(c.hosts)-1]) + " hosts"
}

// warnings returns the warning of the change, if there is one.
func (c sizeChange) warnings() []string {
	if len(c.keys) == 0 {
		return []string{}
	}
	return []string{fmt.Sprintf("the runs have %s, depending on %s, so they compare machines of different sizes: "+
		"see the column hosts, or give each topology sizes that agree", c.span(), wording.List(c.keys))}
}
