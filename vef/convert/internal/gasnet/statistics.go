package gasnet

import (
	"fmt"
	"regexp"
	"strings"
)

var countLine = regexp.MustCompile(`^([\w ]+): ?(\d{1,18})(?: avg/min/max/total sz = \S*/(\d{1,18})$)?`)

// What the statistics count.
const (
	gets = iota
	puts
	barrierWaits
	// The lines of the next two kinds are not counted. They are only checked against the trace mask.
	collectiveCalls
	atomics
	kinds
)

type total struct{ count, bytes int64 }

func (n *node) noteStatistic(key string, l *line) {
	m := countLine.FindSubmatch(l.text)
	if m == nil {
		return
	}
	count, _, _ := leadingNumber(m[2])
	size, _, _ := leadingNumber(m[3])
	kind := puts
	if strings.Contains(key, "get") {
		kind = gets
	}
	switch stated := &n.stated[kind]; {
	case key == "barrier_wait":
		n.stated[barrierWaits].count = count
	case key == "total collectives":
		n.stated[collectiveCalls].count = count
	case strings.HasPrefix(key, "ratomic_nb") && !strings.Contains(key, "_cpu"):
		n.stated[atomics].count += count
	case key == "total gets", key == "total puts":
		stated.count, stated.bytes, n.hasStatistics = stated.count+count, stated.bytes+size, kind == puts
	case strings.HasSuffix(key, "_local") &&
		(kind == gets || strings.HasPrefix(key, "put") || strings.HasPrefix(key, "memset")):
		stated.count, stated.bytes = stated.count-count, stated.bytes-size // they may be left out of the trace
	}
}

// checkStatistics compares the nodes' lines with their own counts.
func (t *trace) checkStatistics() error {
	var (
		names, letters = [kinds]string{"gets", "puts", "barrier waits", "collective calls", "atomics"}, "gpbwr"
		lacking        [kinds]int64
		unchecked      bool
	)
	for number := range len(t.nodes) {
		n := t.nodes[number]
		if !n.hasStatistics && n.promisesStatistics {
			return fmt.Errorf("%s: the lines of node %d end before its statistics, so they are cut short: "+
				"copy the file again, or record a run that ends normally", n.path, number)
		}
		unchecked = unchecked || !n.hasStatistics
		for kind, stated := range n.stated {
			letter, logged := letters[kind:kind+1], n.logged[kind]
			switch {
			case !n.hasStatistics || logged == stated || !strings.Contains(n.statsMask, letter):
			case kind > barrierWaits && strings.Contains(n.traceMask, letter):
			case n.maskChanged || !strings.Contains(n.traceMask, letter):
				lacking[kind] += max(stated.count-logged.count, 0)
			default:
				return fmt.Errorf("%s: node %d has lines for %d %s of %d bytes, "+
					"but its statistics count %d of %d bytes: "+
					"the file is cut or damaged, so copy or record it again",
					n.path, number, logged.count, names[kind], logged.bytes, stated.count, stated.bytes)
			}
		}
	}
	for kind, count := range lacking {
		if count > 0 {
			t.in.Warnf("%s that the trace lacks, since %s was not in GASNET_TRACEMASK at the time: %d",
				names[kind], strings.ToUpper(letters[kind:kind+1]), count)
		}
	}
	if !t.upc && !strings.Contains(t.nodes[0].traceMask, "a") { // the statistics count GASNet's own too
		t.in.Warnf("A was not in GASNET_TRACEMASK, so if the program sends active messages, the trace lacks them")
	}
	if unchecked {
		t.in.Warnf("this build of GASNet keeps no statistics, so a trace that is cut short may go unnoticed")
	}
	return nil
}
