package dump

import (
	"cmp"
	"strings"
)

// inOrder is a comment that keeps the numbering of an exported fabric.
const inOrder = "# vefkit: nodes are numbered in the order of their records"

const (
	portPattern   = `\[(\d+)\](?: ?\[ext \d+\])?(?: ?\(([0-9a-f]{1,16})\))?`
	listedPattern = `(CA|SW|RT) (\d+) (\d+) 0x([0-9a-f]{1,16})`
)

var (
	progressLine = pattern(`(?i)^DR path .* -> `)

	attributeLine = pattern(`(?i)^(vendid|devid|(sysimg|switch|ca|hca|rt)guids?)` +
		` ?[=+] ?(0x)?[0-9a-f]+(\([0-9a-f]+\))? ?(#|$)`)
	groupLine     = pattern(`(?i)^(chassis \d+( \(guid 0x[0-9a-f]+\))?|hostname:.*|non-chassis nodes)$`)
	commandLine   = pattern(`(?i)^(do |(width|speed|extspeed|pdebug) ?=)`)
	recordLine    = pattern(`(?i)^(switch|ca|hca|rt) (\d+) "([^"]+)" ?(?:#(.*))?$`)
	recordComment = pattern(`(?i)^ ?(?:"(.*)")?[^"]*?(?:\blid (\d+)[^"]*)?$`)
	guidID        = pattern(`(?i)^([SHR])-([0-9a-f]{16})$`)
	cableLine     = pattern(`(?i)^` + portPattern + ` ?"([^"]+)" ?(?:` + portPattern + `)?` +
		`((?: ?[a-z]=\w+)*) ?(?:#(.*))?$`)
	cableComment = pattern(`(?i)^ ?(?:lid (\d+) lmc \d+ ?)?(?:"(.*)" ?)?(?:lid (\d+)(?: (\S*x\S{3,}))?)?[^"]*$`)

	portListStart = pattern(`(?i)^` + listedPattern)
	portListLine  = pattern(`(?i)^` + listedPattern + ` (\S+) (\S+) ` +
		`(?:- ` + listedPattern + ` \( ?'(.*?)' - '(.*)' ?\)|'(.*)')$`)
)

// records reads the output of ibnetdiscover, and ibsim's form of it without addresses.
func (s *source) records() (*Fabric, error) {
	v := &survey{source: s, format: "ibsim", records: map[string]*record{}}
	var current *record
	for n, line := range s.lines() {
		var err error
		if m := cableLine().FindStringSubmatch(line); m != nil && current != nil {
			err = v.cable(n, current, m)
		} else if m := recordLine().FindStringSubmatch(line); m != nil {
			current, err = v.record(n, m)
		} else if strings.EqualFold(line, inOrder) {
			v.isInOrder = true
		} else if commandLine().MatchString(line) {
			s.warn("ibsim's commands and settings are ignored", atLine(n))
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
		v.warn("the tool reported trouble, so nodes may be missing", atLine(n))
	} else if line[0] != '#' && !progressLine().MatchString(line) {
		return v.badLine(n, line)
	}
	return nil
}

func (v *survey) badLine(n int, line string) error {
	return v.errorf(n, "the line is cut off or is not from ibnetdiscover, %s: "+
		"save the tool's output again, whole and alone", excerpt(line))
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
	r := &record{device: identify(m[3]), ports: decimal(m[2]), line: n}
	if r.kind != unknownKind {
		v.format = "ibnetdiscover"
	}
	r.kind, r.name = kindOf(m[1]), comment[1]
	if r.kind == switchKind {
		r.lid = lidOf(comment[2])
	}
	if old := v.records[r.id]; old != nil {
		return nil, v.errorf(n, "%s already has a record at line %d: keep one dump in the file",
			excerpt(m[3]), old.line)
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
	near := sighting{r.device, decimal(m[1]), n}
	far := sighting{identify(m[3]), decimal(cmp.Or(m[4], "1")), n}
	if near.kind != switchKind {
		near.guid, near.lid = hex(m[2]), lidOf(comment[1])
	}
	far.guid, far.lid, far.name = cmp.Or(far.guid, hex(m[5])), lidOf(comment[3]), comment[2]
	if m[6] != "" {
		v.warn("ibsim's port options are ignored", atLine(n))
	}
	v.halves = append(v.halves, half{[2]sighting{near, far}, comment[4]})
	return nil
}

// portList reads the output of ibnetdiscover -p.
func (s *source) portList() (*Fabric, error) {
	v := &survey{source: s, format: "ibnetdiscover -p"}
	for n, line := range s.lines() {
		end := func(m []string, name string) sighting {
			guid := hex(m[3])
			return sighting{device{guidText(guid), kindOf(m[0]), name, guid, lidOf(m[1])}, decimal(m[2]), n}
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
	if lid := decimal(text); lid > 0 && lid <= maxLID {
		return lid
	}
	return 0
}
