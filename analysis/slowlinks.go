package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A slowLink is a port whose rate is under the usual one between the same two levels, in the same region of the
// fabric.
type slowLink struct {
	*port
	usualRate unit.Rate
}

// lost returns how many picoseconds less the port would have been sending at the usual rate.
func (s *slowLink) lost() float64 {
	return float64(s.Busy) * (1 - float64(s.Rate)/float64(s.usualRate))
}

func (s *slowLink) clause() string {
	return fmt.Sprintf("port %s runs at %v where others like it run at %v, and was sending for %s",
		words.Port(s.ID, s.From.Name, s.To.Name), s.Rate, s.usualRate, s.Busy.Rounded())
}

// slowLinks returns the slow links, those first that lost the most time. The usual rate is the most common one, or the
// highest of those. Only in a topology's file can a link between switches be slow: elsewhere such links differ by
// design, as a dragonfly's local and global ones do.
func slowLinks(ports []port, isFromFile bool) (slow []slowLink) {
	type class struct {
		place [3]int // the levels of the link's ends, and its region
		rate  unit.Rate
	}
	classOf := func(p *port) class { return class{[3]int{p.From.Level, p.To.Level, p.Region}, p.Rate} }
	counts, usual := map[class]int{}, map[[3]int]unit.Rate{}
	for i := range ports {
		c := classOf(&ports[i])
		counts[c]++
		best := class{c.place, usual[c.place]}
		if cmp.Or(counts[c]-counts[best], cmp.Compare(c.rate, best.rate)) > 0 {
			usual[c.place] = c.rate
		}
	}
	for i := range ports {
		p := &ports[i]
		if rate := usual[classOf(p).place]; p.Rate < rate && (isFromFile || p.From.Host >= 0 || p.To.Host >= 0) {
			slow = append(slow, slowLink{p, rate})
		}
	}
	slices.SortStableFunc(slow, func(a, b slowLink) int { return cmp.Compare(b.lost(), a.lost()) })
	return slow
}
