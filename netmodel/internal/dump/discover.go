package dump

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// inOrder is a comment that keeps the numbering of an exported fabric.
const inOrder = "# vefkit: nodes are numbered in the order of their records"

const (
	portPattern   = `\[(\d+)\](?: ?\[ext \d+\])?(?: ?\(([0-9a-f]{1,16})\))?`
	listedPattern = `(CA|SW|RT) (\d+) (\d+) 0x([0-9a-f]{1,16})`
)

var (
	progressLine = scan.Pattern(`(?i)^DR path .* -> `)

	attributeLine = scan.Pattern(`(?i)^(vendid|devid|(sysimg|switch|ca|hca|rt)guids?)` +
		` ?[=+] ?(0x)?[0-9a-f]+(\([0-9a-f]+\))? ?(#|$)`)
	groupLine     = scan.Pattern(`(?i)^(chassis \d+( \(guid 0x[0-9a-f]+\))?|hostname:.*|non-chassis nodes)$`)
	commandLine   = scan.Pattern(`(?i)^(do |(width|speed|extspeed|pdebug) ?=)`)
	recordLine    = scan.Pattern(`(?i)^(switch|ca|hca|rt) (\d+) "([^"]+)" ?(?:#(.*))?$`)
	recordComment = scan.Pattern(`(?i)^ ?(?:"(.*)")?[^"]*?(?:\blid (\d+)[^"]*)?$`)
	guidID        = scan.Pattern(`(?i)^([SHR])-([0-9a-f]{16})$`)
	cableLine     = scan.Pattern(`(?i)^` + portPattern + ` ?"([^"]+)" ?(?:` + portPattern + `)?` +
		`((?: ?[a-z]=\w+)*) ?(?:#(.*))?$`)
	cableComment = scan.Pattern(`(?i)^ ?(?:lid (\d+) lmc \d+ ?)?(?:"(.*)" ?)?(?:lid (\d+)(?: (\S*x\S{3,}))?)?[^"]*$`)

	portListStart = scan.Pattern(`(?i)^` + listedPattern)
	portListLine  = scan.Pattern(`(?i)^` + listedPattern + ` (\S+) (\S+) ` +
		`(?:- ` + listedPattern + ` \( ?'(.*?)' - '(.*)' ?\)|'(.*)')$`)
)

// readRecords reads the output of ibnetdiscover, and ibsim's form of it without addresses.
func readRecords(s *scan.File) (*Fabric, error) {
	v := &survey{File: s, format: "ibsim", records: map[string]*record{}}
	var current *record
	for n, line := range s.Lines() {
		var err error
		if m := cableLine().FindStringSubmatch(line); m != nil && current != nil {
			err = v.cable(n, current, m)
		} else if m := recordLine().FindStringSubmatch(line); m != nil {
			current, err = v.record(n, m)
		} else if strings.EqualFold(line, inOrder) {
			v.isInOrder = true
		} else if commandLine().MatchString(line) {
			s.Warn("ibsim's commands and settings are ignored", scan.AtLine(n))
		} else if !attributeLine().MatchString(line) && !groupLine().MatchString(line) {
			err = v.other(n, line)
		}
		if err != nil {
			return nil, err
		}
	}
	return v.fabric()
}

// other checks a line that is neither a node nor a port: a comment or a tool's message passes, anything else fails.
func (v *survey) other(n int, line string) error {
	if toolMessage().MatchString(line) {
		v.Warn("the tool reported trouble, so nodes may be missing", scan.AtLine(n))
	} else if line[0] != '#' && !progressLine().MatchString(line) {
		return v.badLine(n, line)
	}
	return nil
}

func (v *survey) badLine(n int, line string) error {
	tool := "ibnetdiscover"
	if v.format == "iblinkinfo" {
		tool = v.format
	}
	return v.Errorf(n, "the line is cut off or is not from %s, %s: save the tool's output again, whole and alone",
		tool, scan.Quote(line))
}

// identify reads an id such as S-0002c90200400000. Any other id is a name.
func identify(id string) device {
	m := guidID().FindStringSubmatch(id)
	if m == nil {
		return device{id: id}
	}
	d := device{id: strings.ToUpper(id), kind: kindOf(m[1])}
	if d.kind == switchKind {
		d.guid = hex(m[2])
	}
	return d
}

func (v *survey) record(n int, m []string) (*record, error) {
	comment := recordComment().FindStringSubmatch(m[4])
	if comment == nil {
		return nil, v.badLine(n, m[0])
	}
	r := &record{device: identify(m[3]), ports: scan.Decimal(m[2]), line: n}
	if r.kind != unknownKind {
		v.format = "ibnetdiscover"
	}
	r.kind, r.name = kindOf(m[1]), comment[1]
	if r.kind == switchKind {
		r.lid = lidOf(comment[2])
	}
	// An adapter with a port in each of two planes is in the dumps of both.
	old := v.records[r.id]
	if old != nil && r.kind == adapterKind && old.kind == adapterKind && r.ports == old.ports {
		return old, nil
	} else if old != nil {
		return nil, v.Errorf(n, "%s already has a record at line %d: keep one dump of each subnet in the file",
			scan.Quote(m[3]), old.line)
	}
	v.records[r.id] = r
	v.loners = append(v.loners, sighting{device: r.device, line: n})
	return r, nil
}

func (v *survey) cable(n int, r *record, m []string) error {
	comment := cableComment().FindStringSubmatch(m[7])
	// Old versions print no speeds at all, and people write none.
	if comment == nil || comment[4] == "" && v.format != "ibsim" && len(v.halves) > 0 && v.halves[0].kind != "" {
		return v.badLine(n, m[0])
	}
	near := sighting{r.device, scan.Decimal(m[1]), n}
	far := sighting{identify(m[3]), scan.Decimal(cmp.Or(m[4], "1")), n}
	if near.kind != switchKind {
		near.guid, near.lid = hex(m[2]), lidOf(comment[1])
	}
	far.guid, far.lid, far.name = cmp.Or(far.guid, hex(m[5])), lidOf(comment[3]), comment[2]
	if m[6] != "" {
		v.Warn("ibsim's port options are ignored", scan.AtLine(n))
	}
	v.halves = append(v.halves, half{[2]sighting{near, far}, comment[4]})
	return nil
}

// readPortList reads the output of ibnetdiscover -p.
func readPortList(s *scan.File) (*Fabric, error) {
	v := &survey{File: s, format: "ibnetdiscover -p"}
	for n, line := range s.Lines() {
		end := func(m []string, name string) sighting {
			guid := hex(m[3])
			return sighting{device{guidText(guid), kindOf(m[0]), name, guid, lidOf(m[1])}, scan.Decimal(m[2]), n}
		}
		switch m := portListLine().FindStringSubmatch(line); {
		case m == nil:
			if err := v.other(n, line); err != nil {
				return nil, err
			}
		case m[7] == "":
			v.loners = append(v.loners, end(m[1:], m[13]))
		default:
			v.halves = append(v.halves, half{[2]sighting{end(m[1:], m[11]), end(m[7:], m[12])}, m[5] + m[6]})
		}
	}
	return v.fabric()
}

// lidOf returns 0 unless text is a unicast LID. Ports that no manager has set up show 0 or 65535.
func lidOf(text string) int {
	if lid := scan.Decimal(text); lid > 0 && lid <= maxLID {
		return lid
	}
	return 0
}

// toolMessage matches what InfiniBand's tools print on standard error, which is often saved with their output.
var toolMessage = scan.Pattern(`(?i)^(\S+ )?ib(warn|error):|^\S+\.c:\d+; `)

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// hex returns 0 unless text is a 64-bit number without "0x".
func hex(text string) uint64 {
	n, err := strconv.ParseUint(text, 16, 64)
	if err != nil {
		return 0
	}
	return n
}
