package flows

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A role is what a column of a table holds.
type role int

const (
	// Every table has these four, in this order if it has no header.
	timeColumn role = iota
	sourceColumn
	destinationColumn
	sizeColumn

	dateColumn             // the day, where the time is a time of day
	replyColumn            // the bytes from the destination back to the source
	otherSourceColumn      // for rows without a source, as tshark's ipv6.src is for those without ip.src
	otherDestinationColumn // likewise
	verdictColumn          // whether a firewall has let the flow pass
	observerColumn         // which end has logged the flow
	sourcePortColumn       // with the next, it tells a connection that both ends have logged
	destinationPortColumn
	unitColumn     // the unit of each row's size, or of its time
	timeUnitColumn // that of its time
	roles

	required = sizeColumn + 1
)

var roleNames = [roles]string{"time", "source", "destination", "bytes", "date", "reply"}

// A vocabulary has the words of which a role's titles are made, as in "Start time (µs)" or "src_host_id".
type vocabulary struct {
	words   []string // one of these names the role, the likeliest first
	fillers []string // may stand beside them
	weak    []string // are fillers too, but a title without them goes first
	vague   []string // are fillers of last resort: every title without them goes first, even a tool's
}

var vocabularies = func() [required]vocabulary {
	const fillers = "flow message msg host node rank task id name in of the at "
	words := strings.Fields
	host := func(names string) vocabulary {
		return vocabulary{
			words(names), words(fillers + "ip ipv4 address addr"), words("ipv6"),
			words("gpu npu nic server machine tor rack index idx"),
		}
	}
	return [required]vocabulary{
		timeColumn: {
			words("start time timestamp arrival begin ts t datetime date epoch"), words(fillers),
			words("utc gmt local unix rel relative abs absolute day yyyy yy mm dd hh ss"),
			words("send issue release injection cet cest bst est edt cst cdt pst pdt ist jst"),
		},
		sourceColumn:      host("source src sender from"),
		destinationColumn: host("destination dst dest receiver target to"),
		sizeColumn: {
			words("bytes size length len volume payload"), words(fillers), nil,
			words("total sum num number data network transfer transferred"),
		},
	}
}()

// The ranks of the titles that a vocabulary makes lie below firstToolRank, and with a vague word from firstVagueRank.
const firstToolRank, firstVagueRank = 100, 200

// toolTitles has, by role, the [titleKey] of the titles that tshark, Wireshark, nfdump, Zeek, IPFIX collectors and
// the clouds' flow logs use, the likeliest first. They rank after the titles that a vocabulary makes. The lists of
// sources and destinations correspond.
var toolTitles = [roles][]string{
	timeColumn: strings.Fields("frametimerelative frametimeepoch frametimeutc frametime clstime relstart " +
		"firstseen datefirstseen stime eventtime timegenerated"),
	sourceColumn: strings.Fields("defsrc addressa sa saddr sip idorigh srcips ethsrc srcmac " +
		"srcipport sourceipport origin"),
	destinationColumn: strings.Fields("defdst addressb da daddr dip idresph destips ethdst dstmac " +
		"dstipport destinationipport"),
	sizeColumn: strings.Fields("framelen iplen totalbytes totbytes numbytes bytecount bytestransferred byt " +
		"octets doctets octetdeltacount ibyt bytessent sentbytes txbytes origbytes bytessrctodest " +
		"packetlength packetsize pktlen pktsize nbytes framecaplen tcplen " +
		"kb kib kbytes kilobytes mb mib mbytes megabytes gb gib gigabytes"),
	dateColumn:             strings.Fields("day"),
	unitColumn:             strings.Fields("sizeunit sizeunits unit units"),
	timeUnitColumn:         strings.Fields("timeunit timeunits"),
	otherSourceColumn:      strings.Fields("srcpublicips srcpublicipss"),
	otherDestinationColumn: strings.Fields("destpublicips destpublicipss"),
	verdictColumn:          strings.Fields("action flowstatus flowstatuss"),
	observerColumn:         strings.Fields("interfaceid reporter"),
	sourcePortColumn:       strings.Fields("srcport"),
	destinationPortColumn:  strings.Fields("dstport destport"),
}

// inSeconds are the tools' titles that imply that unit.
var inSeconds = strings.Fields("frametimerelative frametimeepoch clstime relstart")

// twoWayTitles are the keys of columns with the bytes from the source to the destination, and with those back.
var twoWayTitles = [][2]string{
	{"bytesab", "bytesba"},                                     // Wireshark's conversations
	{"origbytes", "respbytes"}, {"origipbytes", "respipbytes"}, // Zeek
	{"ibyt", "obyt"}, {"inbytes", "outbytes"}, // nfdump and NetFlow
	{"bytessrctodest", "bytesdesttosrc"}, {"outboundbytesd", "inboundbytesd"}, // Azure
	{"srcbytes", "dstbytes"}, {"sbytes", "dbytes"}, {"sourcebytes", "destinationbytes"},
}

// unclearTitles has the keys of size columns whose meaning is in doubt beside certain others. "Received" may be the
// reply, or what has arrived of the same flow, and a packet's size beside a count of packets is not the flow's.
var unclearTitles = func() map[string][]string {
	counts := strings.Fields("packets pkts packetcount numpackets count")
	return map[string][]string{
		"bytesin": {"bytesout"}, "bytessent": {"bytesreceived", "bytesrecv"}, "sentbytes": {"receivedbytes"},
		"packetlength": counts, "packetsize": counts, "pktlen": counts, "pktsize": counts,
	}
}()

var (
	// camelCase finds the start of a word, but not the B of kB or KiB.
	camelCase = regexp.MustCompile(`(\p{Ll})(\p{Lu}\pL)`)
	// loosePrefix finds the parts of a unit such as "k Bytes", which is how camelCase leaves kBytes.
	loosePrefix = regexp.MustCompile(`(?i)(^|\PL)([kmg]i?|kilo|mega|giga)[ _-](byte|bit)`)
	// toolPrefix is what tshark and Google's Cloud Logging put before a title.
	toolPrefix = regexp.MustCompile(`(?i)^\s*(_ws\.col\.|json_?payload[._](connection[._])?)`)
)

func isSeparator(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }

// titleWords splits a title into its words, as they are written.
func titleWords(title string) []string {
	title = camelCase.ReplaceAllString(toolPrefix.ReplaceAllString(title, ""), "$1 $2")
	return strings.FieldsFunc(loosePrefix.ReplaceAllString(title, "$1$2$3"), isSeparator)
}

// titleKey returns a title's letters and digits in lower case, up to any bracket.
func titleKey(title string) string {
	if bracket := strings.IndexAny(title, "(["); bracket > 0 {
		title = title[:bracket]
	}
	return strings.ToLower(strings.Join(titleWords(title), ""))
}

// isUnit reports whether a word is a unit for the role.
func (r role) isUnit(word string) bool {
	word = strings.ToLower(word)
	return r == timeColumn && IsTimeUnit(word) || (r == sizeColumn || r == replyColumn) && sizeUnits[word] > 0
}

// unitIn returns the unit among a title's words, or "". In "bytes (kB)" it is kB, and "bytes" alone leaves it open.
func (r role) unitIn(words []string) (unit string) {
	for _, word := range words {
		if r.isUnit(word) && !strings.EqualFold(word, "bytes") && (unit == "" || !strings.EqualFold(word, "b")) {
			unit = word
		}
	}
	return unit
}

// A meaning is what a title says of its column.
type meaning struct {
	role role
	rank int    // the lowest goes first among the columns of a role
	unit string // as written, or ""
	kind string // of a host: its fillers, such as "ip", which a source has in common with its destination
}

// readTitle returns a title's meaning. "End time", "source port" and "packets" have none, since each has a word that
// is in no vocabulary.
func readTitle(title string) (meaning, bool) {
	words, key := titleWords(title), titleKey(title)
	for r := range roles {
		if i := slices.Index(toolTitles[r], key); i >= 0 {
			m := meaning{role: r, rank: firstToolRank + i, unit: r.unitIn(words), kind: toolTitles[sourceColumn][0]}
			if r == sourceColumn || r == destinationColumn {
				m.kind = toolTitles[sourceColumn][i]
			} else if m.unit == "" && slices.Contains(inSeconds, key) {
				m.unit = "s"
			}
			return m, true
		}
	}
	for r := range required {
		if m, ok := r.match(words); ok {
			return m, true
		}
	}
	return meaning{}, false
}

// match reads a title whose words are all the role's own, fillers or units.
func (r role) match(title []string) (m meaning, ok bool) {
	v := &vocabularies[r]
	var words []string
	for _, written := range title {
		parts := r.split(written)
		if parts == nil {
			return m, false
		}
		words = append(words, parts...)
	}
	m = meaning{role: r, unit: r.unitIn(words)}
	best, weakness, hasDate, hasTime := len(v.words), 0, false, false
	for _, word := range words {
		word = strings.ToLower(word)
		if at := slices.Index(v.words, word); at >= 0 {
			best = min(best, at)
		} else {
			m.kind += word
		}
		if slices.Contains(v.weak, word) {
			weakness = max(weakness, 1)
		} else if slices.Contains(v.vague, word) {
			weakness = firstVagueRank
		}
		hasDate, hasTime = hasDate || word == "date", hasTime || strings.Contains(word, "time")
	}
	if hasDate && !hasTime {
		m.role = dateColumn
	}
	m.rank = 2*best + weakness
	return m, best < len(v.words)
}

// split cuts a word such as "srcaddr" into those of the role's vocabulary, or returns nil. Single letters count only
// when they stand alone, or "times" would be in seconds.
func (r role) split(word string) []string {
	const longest = 24 // bounds the search
	v := &vocabularies[r]
	isKnown := func(part string) bool {
		part = strings.ToLower(part)
		return slices.Contains(v.words, part) || slices.Contains(v.fillers, part) ||
			slices.Contains(v.weak, part) || slices.Contains(v.vague, part)
	}
	if isKnown(word) || r.isUnit(word) {
		return []string{word}
	}
	for cut := len(word) - 2; cut >= 2 && len(word) <= longest; cut-- {
		if isKnown(word[:cut]) {
			if rest := r.split(word[cut:]); rest != nil {
				return append([]string{word[:cut]}, rest...)
			}
		}
	}
	return nil
}
