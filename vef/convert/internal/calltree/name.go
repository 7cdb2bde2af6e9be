package calltree

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"

	"github.com/ianlancetaylor/demangle"
)

// Name makes a tracer's text a name that VEF holds and a terminal shows. A name that is too long is cut, and ends in a
// checksum that keeps it apart from others.
func Name(text string) string {
	const maxBytes, keptBytes = 256, 240
	printable := func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}
	name := strings.TrimSpace(strings.Map(printable, text)) // which also replaces what is not UTF-8
	if len(name) > maxBytes {
		name = fmt.Sprintf("%s...%08x", strings.ToValidUTF8(name[:keptBytes], ""), crc32.ChecksumIEEE([]byte(name)))
	}
	return cmp.Or(name, "unnamed")
}

// FunctionName is [Name] for a function's symbol. A C++ function is named without its return type and parameters, and
// also without its template arguments if those make the name long.
func FunctionName(symbol string) string {
	const longBytes, maxLengthBits = 80, 12
	options := []demangle.Option{
		demangle.NoParams, demangle.NoEnclosingParams, demangle.NoABITags, demangle.MaxLength(maxLengthBits),
	}
	name := demangle.Filter(symbol, options...)
	if len(name) > longBytes {
		name = demangle.Filter(symbol, append(options, demangle.NoTemplateParams)...)
	}
	return Name(name)
}
