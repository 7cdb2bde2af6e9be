package graphfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A role is what a file says that a node is.
type role uint8

const (
	noRole role = iota
	hostRole
	switchRole
	leafRole  // a switch of the lowest tier
	groupRole // a box around other nodes in a drawing
)

func (r role) isSwitch() bool { return r == switchRole || r == leafRole }

// nodeTraits are what matters of a node's attributes.
type nodeTraits struct {
	role    role
	roleKey string // the attribute that gave the role; type=switch does not undo layer=leaf
	label   string
}

// roleWords has the words for roles. Of a value's words the one in the earliest row counts, so that an "edge server"
// is a host and a "core node" is a switch.
var roleWords = []struct {
	role  role
	words []string
}{
	{switchRole, []string{"switch", "switches", "sw", "router", "nvswitch", "bridge"}},
	{hostRole, []string{
		"host", "hosts", "server", "pxehost", "endhost", "endpoint", "terminal", "compute", "storage", "client",
		"gpu", "nic", "hca", "ca", "adapter",
	}},
	{leafRole, []string{"leaf", "tor", "edge", "access"}},
	{switchRole, []string{"spine", "superspine", "core", "agg", "aggr", "aggregation", "distribution", "exit"}},
	{hostRole, []string{"node"}},
}

// words splits a key or a value at all but letters, and puts it in lower case.
func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

func roleOf(value string) role {
	found, all := noRole, words(value)
	for _, row := range roleWords {
		if slices.ContainsFunc(all, func(w string) bool { return slices.Contains(row.words, w) }) &&
			(found == noRole || found == switchRole && row.role == leafRole) {
			found = row.role
		}
	}
	return found
}

// set takes one attribute of a node.
func (t *nodeTraits) set(key, value string) {
	isTrue := strings.EqualFold(value, "true") || value == "1"
	switch key := strings.Join(words(key), ""); key {
	case "label", "name":
		t.label = cmp.Or(scan.Clean(value), t.label)
	case "type", "role", "kind", "function", "nodetype", "devicetype", "devicerole", "layer", "tier":
		if r := roleOf(value); r != noRole && (r != switchRole || t.role != leafRole || key == t.roleKey) {
			t.roleKey = key
			t.role = r
		}
	case "host", "ishost", "server", "isserver", "switch", "isswitch":
		if isTrue {
			t.role = roleOf(strings.TrimPrefix(key, "is"))
		}
	}
}

// edgeTraits are what matters of an edge's attributes. What an attribute is named for wins over what a label shows.
type edgeTraits struct{ named, shown figures }

type figures struct {
	Rate  unit.Rate // 0 if not given
	Delay unit.Time // -1 if not given
}

func noTraits() edgeTraits { return edgeTraits{figures{Delay: -1}, figures{Delay: -1}} }

func (t edgeTraits) rate() unit.Rate { return cmp.Or(t.named.Rate, t.shown.Rate) }

func (t edgeTraits) delay() unit.Time {
	if t.named.Delay >= 0 {
		return t.named.Delay
	}
	return t.shown.Delay
}

// An edgeKey is the name of an edge's attribute or of a table's column.
type edgeKey struct {
	text            string
	isRate, isDelay bool
	isAmbiguous     bool   // the name is in capitals, so its GB/S could be bits or bytes
	unit            string // of bare numbers; empty if the name has none
}

var (
	rateKey = scan.Pattern(`(?i)^(?:link|line|data|bit|port|max)?[ _-]?(?:rate|speed|bandwidth|bw|capacity)` +
		`(?:[ _(（\[/-].*|[kmgt]?b[a-z/]*)?$`)
	delayKey = scan.Pattern(`(?i)^(?:link|cable|prop|propagation)?[ _-]?(?:delay|latency|lat)` +
		`(?:[ _(（\[/-].*|[pnuµμm]?s)?$`)
	keyRateUnit  = scan.Pattern(`(?i)([kmgt]?)(b)(its?|ytes?)?(ps|/s(?:ec)?|_s|_per_s(?:ec)?)?[)）\] ]*$`)
	keyDelayUnit = scan.Pattern(`(?i)(?:^|[ _(（\[/-]|delay|latency|lat)(?:([pnuµμm]?)s(?:ecs?)?|` +
		`(pico|nano|micro|milli|)seconds?)[)）\] ]*$`)
	// someRate matches a rate among other text, as in 2x100G.
	someRate = scan.Pattern(`\d ?([MGT](b|bE|E|bit)?|[MGTmgt][bB](ps|it/s|/s))\b`)
	// shortRate matches a rate as operators say it, such as 100G or 25GbE.
	shortRate = scan.Pattern(`^([\d.]+ ?[MGT])(bE?|E|bit)?$`)
)

func parseEdgeKey(text string) edgeKey {
	k := edgeKey{text: text, isRate: rateKey().MatchString(text), isDelay: delayKey().MatchString(text)}
	m := keyRateUnit().FindStringSubmatch(text)
	if m != nil && (k.isRate && m[1]+m[4] != "" || m[0] == text && m[4] != "") { // a unit alone names a rate too
		isBytes := strings.HasPrefix(strings.ToLower(m[3]), "y") || m[2] == "B" && m[3] == "" && m[4] != "PS"
		k.isRate, k.unit = true, m[1]+"bps"
		if isBytes {
			k.unit, k.isAmbiguous = m[1]+"B/s", m[3] == "" && text == strings.ToUpper(text)
		}
	} else if m := keyDelayUnit().FindStringSubmatch(text); m != nil && k.isDelay {
		prefixes := map[string]string{"pico": "p", "nano": "n", "micro": "u", "milli": "m"}
		k.unit = m[1] + prefixes[strings.ToLower(m[2])] + "s"
	}
	return k
}

// key parses a name once, however many edges have it.
func (b *builder) key(text string) edgeKey {
	k, ok := b.keys[text]
	if !ok {
		k = parseEdgeKey(text)
		b.keys[text] = k
	}
	return k
}

func isMissing(value string) bool {
	return slices.ContainsFunc([]string{"", "nan", "none", "null", "na", "n/a", "-"},
		func(word string) bool { return strings.EqualFold(value, word) })
}

// setEdge takes one attribute of an edge. where says which edge, in a warning.
func (b *builder) setEdge(t *edgeTraits, k edgeKey, value string, where func() string) error {
	value = strings.TrimSpace(value)
	switch name := strings.ToLower(k.text); {
	case isMissing(value):
	case k.isRate || k.isDelay:
		return b.setFigure(&t.named, k, value, where)
	case name == "weight" || name == "label" || name == "xlabel" || name == "tooltip":
		if shown, err := b.figures(strings.FieldsFunc(value, isLabelSeparator)); err == nil {
			t.shown.Rate, t.shown.Delay = cmp.Or(shown.Rate, t.shown.Rate), max(shown.Delay, t.shown.Delay)
		} else if b.Quantity(value).Number >= 0 {
			b.Warn("the edges' "+name+"s are ignored, since they have no unit: "+
				"if they are rates, write them as in 100Gbps, or call them rate_gbps", where())
		} else if someRate().MatchString(value) {
			b.Warn("the edges' "+name+"s are ignored where they hold more than a rate and a delay: "+
				"give each cable an edge, with an attribute such as rate=100Gbps", scan.Quote(value)+" at "+where())
		}
	}
	return nil
}

func isLabelSeparator(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }

// setFigure takes the value of an attribute that is named as a rate or a delay.
func (b *builder) setFigure(f *figures, k edgeKey, value string, where func() string) error {
	const leastBitsPerSecond = 1e9 // a smaller number could be kb/s or Mb/s
	q, example, betterKey := b.quantity(value), "1.5us", "delay_us"
	if k.isRate {
		example, betterKey = "100Gbps", "rate_gbps"
	}
	if q.Number >= 0 && k.unit != "" {
		q = b.Quantity(value + k.unit)
	}
	switch {
	case k.isAmbiguous && b.Quantity(value).Number >= 0:
		return fmt.Errorf("%s could be in bits or in bytes: write the unit as in Gb/s or GB/s", scan.Quote(k.text))
	case k.isRate && q.Rate > 0:
		f.Rate = q.Rate
	case k.isDelay && q.Delay >= 0:
		f.Delay = q.Delay
	case k.isDelay && q.Number == 0:
		f.Delay = 0
	case k.isRate && q.Number >= leastBitsPerSecond && q.Number < 1<<62:
		f.Rate = unit.Rate(math.Round(q.Number))
		b.Warn("rates without a unit are taken as bits per second", value+" at "+where())
	case q.Number >= 0:
		b.Warn(fmt.Sprintf("values of %s are ignored, since they have no unit: write them as in %s, "+
			"or put the unit in the name, as in %s", scan.Quote(k.text), example, betterKey), where())
	default:
		return fmt.Errorf("%s is %s: write it as in %s", scan.Quote(k.text), scan.Quote(value), example)
	}
	return nil
}

// quantity is [scan.File.Quantity], and also takes a rate such as 100G.
func (b *builder) quantity(text string) scan.Quantity {
	q := b.Quantity(text)
	if !q.HasUnit() && q.Number < 0 {
		if m := shortRate().FindStringSubmatch(text); m != nil {
			return b.Quantity(m[1] + "bps")
		}
	}
	return q
}

// figures reads words that are a rate, a delay or both, each with its unit.
func (b *builder) figures(words []string) (figures, error) {
	f := figures{Delay: -1}
	for i := 0; i < len(words); i++ {
		text := words[i]
		if b.Quantity(text).Number >= 0 && i+1 < len(words) && !strings.ContainsAny(words[i+1], "0123456789") {
			i++
			text += words[i] // a unit after a blank
		}
		switch q := b.quantity(text); {
		case q.Rate > 0 && f.Rate == 0:
			f.Rate = q.Rate
		case q.Delay >= 0 && f.Delay < 0:
			f.Delay = q.Delay
		case q.Number == 0 && f.Delay < 0 && len(words) > 1:
			f.Delay = 0
		default:
			return f, fmt.Errorf("%s is not the cable's one rate or one delay: "+
				"write these with units, as in 100Gbps 1.5us, and quote names that have blanks", scan.Quote(text))
		}
	}
	return f, nil
}
