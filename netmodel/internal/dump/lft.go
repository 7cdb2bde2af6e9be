package dump

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

var (
	lftHeading = scan.Pattern(`(?i)^unicast lids \[[^\]]*\] of switch (?:lid (\d+)|.*?) ?` +
		`guid 0x([0-9a-f]{1,16})(?: \((?:'(.*)'|(.*))\))?:$`)
	fdbsHeading = scan.Pattern(`(?i)^\w*dump_ucast_routes: switch 0x([0-9a-f]{16})$`)
	titleLine   = scan.Pattern(`(?i)^(lid out destination|port info|lid : port : hops : optimal)$`)
	closingLine = scan.Pattern(`(?i)^\d+ (valid )?lids dumped$`)

	// What may follow the port of an entry: the destination, the hops of opensm.fdbs, or a remark.
	destinationTail = scan.Pattern(`(?i)^(?:#.*?|: \(.*?)portguid 0x([0-9a-f]{16})(?:: '(.*)')?\)?$`)
	otherTail       = scan.Pattern(`(?i)^(|: \(.*\)|: hops unknown|: \d+ : (yes|no|no .*!)|#.*)$`)
)

func isRouteHeading(line string) bool {
	return hasPrefixFold(line, "unicast lids [") || len(line) < 80 && fdbsHeading().MatchString(line)
}

// An lft is a switch's linear forwarding table (LFT), as dumped.
type lft struct {
	file    *scan.File
	line    int
	guid    uint64
	lid     int     // 0 if the heading has none
	entries []entry // by rising LID once the file is read
	isOpen  bool    // the table's closing line, "N lids dumped", has not been read
}

type entry struct {
	lid  uint16
	port uint8
}

// An lftSet is the tables of one fabric, from any number of files.
type lftSet struct {
	*scan.File
	tables []*lft
	owners map[uint16]uint64 // port GUIDs by LID, as the entries give them
	names  map[uint64]string

	// All tables repeat the same tails, which are slow to parse.
	tails [maxLID + 1]string
	// slots[lid] is the index of lid's entry in the last table, or is stale.
	slots [maxLID + 1]int
}

func newLFTSet(path string) *lftSet {
	return &lftSet{File: &scan.File{Path: path}, owners: map[uint16]uint64{}, names: map[uint64]string{}}
}

// read takes the output of OpenSM (opensm-lfts.dump, opensm.fdbs), dump_fts or ibroute.
func (set *lftSet) read(s *scan.File) error {
	if !s.HasLine(isRouteHeading) {
		return nil
	}
	var t *lft
	file, isPadded := &scan.File{Path: s.Path}, false
	for n, line := range s.Lines() {
		if hasPrefixFold(line, "0x") && t != nil {
			if err := set.entry(t, n, line, &isPadded); err != nil {
				return err
			}
		} else if m := lftHeading().FindStringSubmatch(line); m != nil {
			t = &lft{file: file, line: n, guid: hex(m[2]), lid: lidOf(m[1]), isOpen: true}
			set.tables, set.names[t.guid] = append(set.tables, t), scan.Clean(m[3]+m[4])
		} else if m := fdbsHeading().FindStringSubmatch(line); m != nil {
			t = &lft{file: file, line: n, guid: hex(m[1])}
			set.tables = append(set.tables, t)
		} else if t != nil && (closingLine().MatchString(line) || strings.Contains(strings.ToLower(line), "iberror:")) {
			// Some switches fail the query past their last entry, after all routes are printed.
			t.isOpen = false
		} else if toolMessage().MatchString(line) {
			set.Warn("the tool reported trouble, so routes may be missing", s.Path+":"+strconv.Itoa(n))
		} else if line[0] != '#' && !titleLine().MatchString(line) {
			return s.Errorf(n, "the line is cut off or is not part of a forwarding table, %s: dump the tables again",
				scan.Quote(line))
		}
	}
	clear(set.tails[:]) // they hold on to the file's text
	return nil
}

// entry adds a line to t. isPadded says whether the file writes ports with
// three digits, so that fewer at the end of a line are a cut.
func (set *lftSet) entry(t *lft, n int, line string, isPadded *bool) error {
	first, rest, _ := strings.Cut(line[2:], " ")
	digits, tail, _ := strings.Cut(strings.TrimPrefix(rest, ": "), " ")
	lid, err := strconv.ParseUint(first, 16, 16)
	port := scan.Decimal(digits)
	if strings.EqualFold(digits, "unreachable") {
		port = NoRoute
	}
	isPortCut := *isPadded && tail == "" && len(digits) < 3
	isWhole := err == nil && lid <= maxLID && port >= 0 && port <= NoRoute && !isPortCut
	*isPadded = len(digits) >= 3
	var guid uint64
	if isWhole && tail != set.tails[lid] {
		set.tails[lid] = tail
		guid, isWhole = set.destination(tail)
	}
	if !isWhole {
		return t.file.Errorf(n, "the entry is cut off or damaged, %s: dump the table again", scan.Quote(line))
	}
	e := entry{uint16(lid), uint8(port)}
	if slot := set.slots[lid]; slot >= len(t.entries) || t.entries[slot].lid != e.lid {
		set.slots[lid], t.entries = len(t.entries), append(t.entries, e)
	} else if old := t.entries[slot].port; old != e.port {
		return t.file.Errorf(n, "LID 0x%04x is repeated, with port %d after port %d: dump the table again",
			lid, port, old)
	}
	if guid != 0 {
		if old := cmp.Or(set.owners[e.lid], guid); old != guid {
			return t.file.Errorf(n, "LID 0x%04x is of GUID %#x here and of %#x before: dump all tables again, together",
				lid, guid, old)
		}
		set.owners[e.lid] = guid
	}
	return nil
}

// destination returns the port GUID in the tail of an entry, or 0, and notes its name.
func (set *lftSet) destination(tail string) (guid uint64, isWhole bool) {
	if m := destinationTail().FindStringSubmatch(tail); m != nil && (tail[0] == '#' || strings.HasSuffix(tail, ")")) {
		guid = hex(m[1])
		if m[2] != "" {
			set.names[guid] = scan.Clean(m[2])
		}
		return guid, true
	}
	for _, start := range []string{"# channel adapter portguid", "# switch portguid"} {
		if tail != "" && hasPrefixFold(start, tail) || hasPrefixFold(tail, start) {
			return 0, false
		}
	}
	return 0, otherTail().MatchString(tail)
}

// distinct returns one table for each switch, with the routed LIDs in order.
func (set *lftSet) distinct() ([]*lft, error) {
	var tables []*lft
	seen := map[uint64]*lft{}
	for _, t := range set.tables {
		if t.isOpen {
			set.Warn("some tables have no closing line, so they may be cut off", t.place())
		}
		t.entries = slices.DeleteFunc(t.entries, func(e entry) bool { return e.port == NoRoute })
		slices.SortFunc(t.entries, func(a, b entry) int { return cmp.Compare(a.lid, b.lid) })
		if old := seen[t.guid]; old == nil {
			seen[t.guid], tables = t, append(tables, t)
		} else if !slices.Equal(old.entries, t.entries) {
			return nil, t.file.Errorf(t.line, "the table of switch %s differs from the one at %s: keep one",
				guidText(t.guid), old.place())
		}
	}
	return tables, nil
}

func (t *lft) place() string { return t.file.Path + ":" + strconv.Itoa(t.line) }
