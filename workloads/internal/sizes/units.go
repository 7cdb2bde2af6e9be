package sizes

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A sizeUnit is what a file says its sizes are counted in. The zero value says nothing.
type sizeUnit struct {
	line    int
	text    string  // that states it
	bytes   float64 // 0 if there is a doubt
	doubt   string  // why the bytes are unknown; it completes a sentence that starts with the text
	packets bool    // the doubt is only the size of a packet
}

// unitBytes holds the units of size, in lower case and in the singular.
var unitBytes = func() map[string]float64 {
	all := map[string]float64{}
	for prefixes, factor := range map[string]float64{
		"": 1, "k kilo": 1e3, "m mega": 1e6, "g giga": 1e9, "t tera": 1e12,
		"ki kibi": 1 << 10, "mi mebi": 1 << 20, "gi gibi": 1 << 30, "ti tebi": 1 << 40,
	} {
		for prefix := range strings.SplitSeq(prefixes, " ") {
			all[prefix+"b"], all[prefix+"byte"], all[prefix+"octet"] = factor, factor, factor
			all[prefix+"bit"] = factor / 8
		}
	}
	// The French and the Russian abbreviations.
	maps.Copy(all, map[string]float64{"ko": 1e3, "mo": 1e6, "кб": 1e3, "мб": 1e6, "байт": 1})
	return all
}()

const (
	// packetWords name the units whose size depends on the network.
	packetWords = "packet pkt pkts mtu mss segment frame cell flit block page"
	// foreignWords name the units of what is no size.
	foreignWords = "s sec second ms msec millisecond us µs usec microsecond ns nanosecond bps kbps mbps gbps"
)

// isAmong reports whether a word, in any letter case, is in a list or is the plural of one that is.
func isAmong(word, list string) bool {
	word = strings.ToLower(word)
	for listed := range strings.FieldsSeq(list) {
		if word == listed || word == listed+"s" {
			return true
		}
	}
	return false
}

// unitNamed returns the unit that a word names, if it names one.
func unitNamed(word string) (u sizeUnit, ok bool) {
	lower := strings.ToLower(word)
	u.bytes = cmp.Or(unitBytes[lower], unitBytes[strings.TrimSuffix(lower, "s")])
	switch {
	case isAmong(word, packetWords):
		plural := strings.TrimSuffix(lower, "s") + "s"
		return sizeUnit{doubt: "counts " + plural + ", but not their bytes", packets: true}, true
	case u.bytes > 1 && len(word) <= 3 && word != lower && strings.HasSuffix(word, "b"):
		return sizeUnit{doubt: "may mean bits or bytes"}, true
	}
	return u, u.bytes > 0
}

// suffixUnit is unitNamed for what follows a number, where a prefix alone stands for bytes, as in 10K.
func suffixUnit(suffix string) (sizeUnit, bool) {
	if isAmong(suffix, "k m g ki mi gi") && !strings.EqualFold(suffix, "ms") {
		suffix += "B"
	}
	return unitNamed(suffix)
}

func isSuffix(word string) bool {
	_, ok := suffixUnit(word)
	return ok || word == "%"
}

var (
	joinedWord   = regexp.MustCompile(`(?i)(sizes?|length|cdf)(in)?`)
	numberOrWord = regexp.MustCompile(`\d+([.,^e]\d+)*|\pL+`)
	loosePrefix  = regexp.MustCompile(`(?i)(^|\PL)([kmg]i?|kilo|mega|giga)[ _-](byte|bit)`)
	bracketed    = regexp.MustCompile(`[(\[]\s*([^)\]]+?)\s*[)\]]`)
)

// wordsOf splits a title into words and numbers, also where it runs them together as in flowSizeKB. A unit such
// as "kilo bytes" is one word.
func wordsOf(title string) (words []string) {
	title = loosePrefix.ReplaceAllString(title, "$1$2$3")
	for _, word := range numberOrWord.FindAllString(title, -1) {
		if isAmong(word, "ccdf ecdf") {
			words = append(words, word)
			continue
		}
		for part := range strings.FieldsSeq(joinedWord.ReplaceAllString(word, " $1 $2 ")) {
			words = append(words, splitCamelCase(part)...)
		}
	}
	return words
}

func splitCamelCase(word string) []string {
	if _, isUnit := unitNamed(word); !isUnit {
		var before rune
		for i, c := range word {
			if unicode.IsLower(before) && unicode.IsUpper(c) {
				return append([]string{word[:i]}, splitCamelCase(word[i:])...)
			}
			before = c
		}
	}
	return []string{word}
}

// unitAt returns the unit that a word of a title names. The first word of "packet size" names none.
func unitAt(words []string, i int) (sizeUnit, bool) {
	u, ok := unitNamed(words[i])
	isSubject := u.packets && i+1 < len(words) && isAmong(words[i+1], sizeWords)
	return u, ok && !isSubject
}

// unitInTitle reads the title of the column of sizes, such as "size_kb" or "size (packets of 1500 B)".
func unitInTitle(title string) sizeUnit {
	var counted, sized []sizeUnit
	var numbers []string
	words := wordsOf(title)
	if last := len(words) - 1; last > 0 && slices.Contains([]string{"k", "K", "M"}, words[last]) {
		words[last] += "B" // as in "size (K)"
	}
	for i, word := range words {
		switch u, isUnit := unitAt(words, i); {
		case isAmong(word, "log ln lg"):
			return sizeUnit{doubt: "seems to give the logarithms of the sizes"}
		case isAmong(word, foreignWords) && i > 0, isAmong(word, "fct time duration latency throughput"):
			return sizeUnit{doubt: "seems to be a time or a rate, and no size"}
		case isAmong(word, "thousand million"):
			return sizeUnit{doubt: "has a factor"}
		case isUnit && u.packets:
			counted = append(counted, u)
		case isUnit:
			sized = append(sized, u)
		case unicode.IsDigit(rune(word[0])) && (isFactor(words, i) || hasBracketed(title, word)):
			numbers = append(numbers, word)
		}
	}
	sized = slices.Compact(sized)
	switch {
	case len(numbers) == 1 && len(sized) == 1 && sized[0].bytes > 0:
		factor, err := strconv.ParseFloat(plainNumber(numbers[0], '.'), 64)
		if err == nil && factor > 0 {
			return sizeUnit{bytes: factor * sized[0].bytes}
		}
		return sizeUnit{doubt: "has a factor"}
	case len(counted) > 0 && len(sized) == 0:
		return counted[0]
	case len(numbers) > 0:
		return sizeUnit{doubt: "has a factor"}
	case len(counted)+len(sized) > 1:
		return sizeUnit{doubt: "names several units"}
	case len(sized) == 1:
		return sized[0]
	}
	return sizeUnit{}
}

// isFactor reports whether a number in a title belongs to its unit, as in "x1000" or "4 KB".
func isFactor(words []string, i int) bool {
	return i > 1 && strings.EqualFold(words[i-1], "x") || i+1 < len(words) && isSuffix(words[i+1])
}

func hasBracketed(text, word string) bool {
	return slices.ContainsFunc(bracketed.FindAllString(text, -1), func(in string) bool {
		return slices.Contains(wordsOf(in), word)
	})
}

// unitsInNote returns the units that a comment or a heading gives to the sizes, as "sizes in KB" does. A unit after a
// number, as in "the mean size is 2 MB", is that number's.
func unitsInNote(note row) (units []sizeUnit) {
	words := wordsOf(note.text)
	aboutSizes := len(words) <= 2 || isUnitsRow(note) || slices.ContainsFunc(words, func(word string) bool {
		return isAmong(word, sizeWords+" unit cdf")
	})
	for i, word := range words {
		u, isUnit := unitAt(words, i)
		before := strings.ToLower(strings.Join(words[max(i-1, 0):i], ""))
		switch {
		case !isUnit:
		case looksNumeric(before) && i >= 3 && strings.EqualFold(words[i-2], "of") &&
			isAmong(words[i-3], packetWords+" unit multiple"):
			units = slices.DeleteFunc(units, func(u sizeUnit) bool { return u.packets })
			units = append(units, unitInTitle(before+" "+word))
		case looksNumeric(before):
		case isAmong(before, "to into") && strings.Contains(strings.ToLower(note.text), "converted"):
			units = append(units[:0], u) // those before it are what the sizes were in
		case aboutSizes, before == "in", hasBracketed(note.text, word):
			units = append(units, u)
		}
	}
	for i := range units {
		units[i].line, units[i].text = note.line, note.text
	}
	return units
}

// isUnitsRow reports whether a row holds nothing but units, such as "KB,%".
func isUnitsRow(r row) bool {
	return !slices.ContainsFunc(wordsOf(r.text), func(word string) bool {
		_, isUnit := unitNamed(word)
		return !isUnit && !isAmong(word, "0 1 100 fraction percent pct ratio none unitless dimensionless")
	})
}

// statedUnit returns the unit in the title of the sizes, or else in a row of units, or else in the other notes.
func (f *file) statedUnit(title string, header row, notes []row) sizeUnit {
	if u := unitInTitle(title); u != (sizeUnit{}) {
		u.line, u.text = header.line, title
		return u
	}
	var inRows, inProse []sizeUnit
	for _, note := range notes {
		if isUnitsRow(note) {
			inRows = append(inRows, unitsInNote(note)...)
		} else {
			inProse = append(inProse, unitsInNote(note)...)
		}
	}
	units := inRows
	if len(units) == 0 {
		units = inProse
	}
	if len(units) == 0 {
		if m := bracketed.FindStringSubmatch(title); m != nil && f.option == 0 {
			f.warnf(header.line, "%.40q is no unit of size that is known, and is passed over: "+
				"if the sizes are not bytes, set size-unit", m[1])
		}
		return sizeUnit{}
	}
	u := units[0]
	if i := slices.IndexFunc(units, func(o sizeUnit) bool { return o.bytes != u.bytes }); i >= 0 {
		return sizeUnit{line: units[i].line, text: units[i].text, doubt: "names a second unit for the sizes"}
	}
	const longestTitles = 8 // words; a sentence may well speak of other sizes than the table's
	if len(wordsOf(u.text)) > longestTitles && u.bytes > 1 && f.option == 0 {
		f.warnf(u.line, "this line is taken to say that the sizes are in units of %.16g B: if not, set size-unit",
			u.bytes)
	}
	return u
}

// chooseUnit returns the bytes in one unit of the column of sizes, or 0 if neither the user nor the file says.
func (f *file) chooseUnit(stated sizeUnit, form dialect) (float64, error) {
	switch {
	case f.option != 0 && stated.bytes != 0 && stated.bytes != f.option:
		f.warnf(stated.line, "%.60q means units of %.16g B, but size-unit is %.16g B, which is used: "+
			"leave it out to follow the file", stated.text, stated.bytes, f.option)
	case f.option != 0, stated.doubt == "", stated.packets && form == ns2:
	case stated.packets:
		return 0, f.errorf(stated.line, "%.60q %s: set size-unit to the bytes in each, such as 1460",
			stated.text, stated.doubt)
	default:
		return 0, f.errorf(stated.line, "%.60q %s: title the sizes as in \"size (kB)\", "+
			"or set size-unit to the bytes in one unit", stated.text, stated.doubt)
	}
	return cmp.Or(f.option, stated.bytes), nil
}
