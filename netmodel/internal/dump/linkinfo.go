package dump

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// iblinkinfo prints a line for each port, under a heading for each node:
//
//	Switch: 0x200000 leaf:
//	    LID PORT[EXT] ==( 4X 25.78125 Gbps Active/ LinkUp)==> LID PORT[EXT] "far end" ( )
//	CA: node1:
//	    0x100001 LID PORT[EXT] ==( 4X 25.78125 Gbps Active/ LinkUp)==> LID PORT[EXT] "far end" ( )
//
// With -l there are no headings. Instead each line starts with its port's GUID and its node's name, and has the far
// port's GUID. Old versions list only switches, and have no colon after the word Switch.

var (
	linkInfoArrow   = scan.Pattern(`\] ?==\(.*\) ?==>`)
	linkInfoHeading = scan.Pattern(`(?i)^(?:(switch):? 0x([0-9a-f]{1,16})|(ca|router):) ?(.*):$`)
	linkInfoNear    = scan.Pattern(`(?i)^(?:0x([0-9a-f]{1,16}) )?(?:"(.*)" )?(\d+) (\d+) ?\[[ \d]*\] ?$`)
	linkInfoState   = scan.Pattern(`(?i)^ ?(?:(\d+x) ([\d.]+) Gbps( \(FDR10\))?|.*?) ?(\w+) ?/ ?\w+.*\) ?$`)
	linkInfoFar     = scan.Pattern(`(?i)^ ?(?:0x([0-9a-f]{1,16}) )?(\d+) (\d+) ?\[[ \d]*\] "(.*)"(?: ?\(.*\))?$`)
)

// A linkInfo is the output of iblinkinfo being read.
type linkInfo struct {
	survey
	heading device // the last one; its kind is unknown if there was none
}

func readLinkInfo(s *scan.File) (*Fabric, error) {
	v := &linkInfo{survey: survey{File: s, format: "iblinkinfo"}}
	for n, line := range s.Lines() {
		var err error
		if near, rest, ok := strings.Cut(line, "==("); ok && line[0] != '#' {
			err = v.port(n, line, near, rest)
		} else if m := linkInfoHeading().FindStringSubmatch(line); m != nil {
			v.heading = device{kind: kindOf(m[1] + m[3]), guid: hex(m[2]), name: strings.TrimSpace(m[4])}
		} else {
			err = v.other(n, line)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := v.findFarEnds(); err != nil {
		return nil, err
	}
	v.findKinds()
	return v.fabric()
}

// port takes the line of a port, whose text before and after "==(" is also given.
func (v *linkInfo) port(n int, line, nearText, rest string) error {
	stateText, farText, _ := strings.Cut(rest, "==>")
	m, state := linkInfoNear().FindStringSubmatch(nearText), linkInfoState().FindStringSubmatch(stateText)
	if m == nil || state == nil {
		return v.badLine(n, line)
	}
	near := sighting{v.heading, scan.Decimal(m[4]), n}
	near.guid, near.lid = cmp.Or(hex(m[1]), near.guid), lidOf(m[3])
	near.id, near.name = guidText(near.guid), cmp.Or(strings.TrimSpace(m[2]), near.name)
	far := linkInfoFar().FindStringSubmatch(farText)
	switch {
	case near.guid == 0:
		return v.badLine(n, line)
	case strings.EqualFold(state[4], "down"):
		v.loners = append(v.loners, near)
	case strings.Contains(strings.ToLower(farText), "not available") && far == nil:
		v.Warn("cables whose far end did not answer are left out", scan.AtLine(n))
	case far == nil:
		return v.badLine(n, line)
	default:
		d := device{name: strings.TrimSpace(far[4]), guid: hex(far[1]), lid: lidOf(far[2])}
		kind := strings.ToLower(state[1]) + speedName(state[2], state[3] != "")
		v.halves = append(v.halves, half{[2]sighting{near, {d, scan.Decimal(far[3]), n}}, cmp.Or(kind, "unknown")})
	}
	return nil
}

// speedName names a lane's signalling rate in Gb/s, or returns the text if it knows none.
func speedName(gbps string, isFDR10 bool) string {
	if isFDR10 { // which iblinkinfo prints with the rate of QDR
		return "FDR10"
	}
	signal, _ := strconv.ParseFloat(gbps, 64)
	for _, s := range speeds {
		if math.Abs(signal/s.signalGbps-1) < 0.01 {
			return s.name
		}
	}
	return gbps
}

// findFarEnds identifies the far ends that have no GUID, by the near ends of other lines. A LID alone will not do,
// since planes reuse LIDs and a fabric without a subnet manager has none.
func (v *linkInfo) findFarEnds() error {
	type address struct {
		name      string
		lid, port int
	}
	at := func(s sighting) address { return address{s.name, s.lid, s.port} }
	// listed has the near ends by both ends of their cable, and by their name and LID. An ambiguous key has no device.
	listed := map[[2]address]device{}
	for _, h := range v.halves {
		near := h.ends[0]
		for _, key := range [][2]address{{at(near), at(h.ends[1])}, {{near.name, near.lid, 0}}} {
			if old, ok := listed[key]; ok && old.id != near.id {
				listed[key] = device{}
			} else {
				listed[key] = near.device
			}
		}
	}
	for i := range v.halves {
		near, far := v.halves[i].ends[0], &v.halves[i].ends[1]
		d, ok := listed[[2]address{at(*far), at(near)}]
		if !ok {
			d, ok = listed[[2]address{{far.name, far.lid, 0}}]
		}
		switch {
		case far.guid != 0:
			far.id = guidText(far.guid)
		case d.id != "":
			far.device = d
		case ok:
			return v.Errorf(far.line, "several nodes are called %s and have LID %d, so this cable's end is not known: "+
				"save the output of iblinkinfo -l", scan.Quote(far.name), far.lid)
		case far.lid != 0:
			far.id = fmt.Sprintf("lid %d %s", far.lid, far.name)
		default:
			far.id = "the far end at " + scan.AtLine(far.line)
		}
	}
	return nil
}

// findKinds decides what no heading says. A switch's ports share one GUID and LID, and an adapter's do not.
func (v *linkInfo) findKinds() {
	var all []*sighting
	for i := range v.halves {
		all = append(all, &v.halves[i].ends[0], &v.halves[i].ends[1])
	}
	for i := range v.loners {
		all = append(all, &v.loners[i])
	}
	kinds, ports := map[string]kind{}, map[string]int{}
	for _, s := range all {
		if port, ok := ports[s.id]; s.kind != unknownKind {
			kinds[s.id] = s.kind
		} else if ok && port != s.port {
			kinds[s.id] = cmp.Or(kinds[s.id], switchKind)
		}
		ports[s.id] = s.port
	}
	for _, s := range all {
		s.kind = cmp.Or(kinds[s.id], adapterKind)
	}
	v.listsOnlySwitches = true
	for _, h := range v.halves {
		v.listsOnlySwitches = v.listsOnlySwitches && h.ends[0].kind == switchKind
	}
}
