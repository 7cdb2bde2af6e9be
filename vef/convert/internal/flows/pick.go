package flows

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unique"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// values are a row's cells by role. One that is missing, or only a placeholder such as "-", is "".
type values [roles]string

// eachRow visits the rows that are flows.
func (t *table) eachRow(visit func(v *values, line int64) error) error {
	text, err := t.in.Lines(t.path)
	if err != nil {
		return err
	}
	defer text.Close()
	t.sieve = sieve{layout: t.layout, observers: map[connectionKey]unique.Handle[string]{}}
	var v values
	for r := newRowReader(text, t.delimiter); ; {
		cells, err := r.read()
		fault, isQuoting := errors.AsType[*csv.ParseError](err)
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errLongRow):
			return fmt.Errorf("%s:%d: no row ends within %d MiB from here: look for a quote that is not closed",
				t.path, r.line+1, maxRowBytes>>20)
		case isQuoting && fault.StartLine <= t.preamble:
			continue
		case isQuoting:
			return fmt.Errorf("%s:%d: %w: put the cell in quotes, and double those inside it",
				t.path, fault.StartLine, fault.Err)
		default:
			return err
		}
		if r.line <= t.preamble || len(cells) == 0 {
			continue
		}
		line := int64(r.line)
		why, err := t.pick(cells, &v)
		if err == nil && why == isFlow {
			err = visit(&v, line)
		} else if err == nil {
			t.sieve.count(why, line)
		}
		switch {
		case err == nil:
		case errors.Is(err, errEnough):
			return nil
		case t.assumed:
			return fmt.Errorf("%s:%d: %w; without a header, the columns are taken to be time, source, destination "+
				"and bytes, and --columns names others", t.path, line, err)
		default:
			return input.At(t.path, line, err)
		}
	}
}

// pick fills v from a row, and returns why it is no flow, or what it lacks to be one.
func (t *table) pick(cells []string, v *values) (reason, error) {
	if len(cells) > t.width && t.delimiter == blanks {
		cells = rejoin(cells)
	} else if len(cells) > t.width && t.isTshark {
		cells = unpackTshark(t.header.cells, cells)
	}
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 {
		return isFrame, nil
	}
	*v = values{}
	for _, r := range t.present {
		v[r] = withoutPlaceholder(t.columns[r].in(cells))
	}
	v[sourceColumn] = cmp.Or(v[sourceColumn], v[otherSourceColumn])
	v[destinationColumn] = cmp.Or(v[destinationColumn], v[otherDestinationColumn])
	if t.isTshark && t.columns[sizeColumn].title == "ip.len" { // which has a length for each header of a tunnel
		v[sizeColumn], _, _ = strings.Cut(v[sizeColumn], ",")
	}
	if v[timeColumn] == "NA" && v[sourceColumn] == "NA" { // R's placeholder, which elsewhere may be a name
		v[timeColumn], v[sourceColumn], v[destinationColumn] = "", "", strings.TrimPrefix(v[destinationColumn], "NA")
	}
	for _, r := range [...]role{timeColumn, sizeColumn} {
		if comment := strings.IndexByte(v[r], '#'); comment > 0 && t.columns[r].number == len(cells) {
			v[r] = strings.TrimSpace(v[r][:comment])
		}
	}
	t.addRowUnits(v)
	why, err := t.sieve.sift(cells, v)
	if why != isFlow || err != nil {
		return why, err
	}
	if len(cells) > t.width || t.delimiter == blanks && len(cells) < t.width {
		return why, t.widthError(len(cells))
	}
	for r, cell := range v[:required] {
		if cell == "" && (role(r) != sizeColumn || t.columns[replyColumn].number == 0 || !t.hasSizes(cells)) {
			if written := t.columns[r].in(cells); written != "" {
				return why, fmt.Errorf("the row has no %s, but %s: fill it in, or remove the row",
					roleNames[r], input.Quote(written))
			}
			return why, fmt.Errorf("the row has no %s: fill it in, or remove the row", roleNames[r])
		} else if !utf8.ValidString(cell) {
			return why, undecodedError(cell)
		}
	}
	return why, nil
}

// hasSizes reports whether a row is long enough for the sizes in both directions, which may then be empty.
func (t *table) hasSizes(cells []string) bool {
	return len(cells) >= t.columns[sizeColumn].number || t.columns[replyColumn].number == t.width
}

func withoutPlaceholder(cell string) string {
	switch cell {
	case "-", "--", "–", "—", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "NaT", `\N`:
		return ""
	}
	return cell
}

func (t *table) widthError(cells int) error {
	remedy := fmt.Sprintf("put a cell that holds %q in quotes, and give every column a title", t.delimiter)
	if t.delimiter == blanks {
		remedy = "write - for an empty cell, or separate the cells by commas"
	} else if t.isTshark {
		remedy = "export it again with -E occurrence=f -E quote=d"
	}
	return fmt.Errorf("the row has %s, but the table %d columns: %s",
		wording.Count(cells, "cell", "cells"), t.width, remedy)
}

// undecodedError refuses a cell that is not UTF-8, as in a file saved in a Windows code page. Read without those
// bytes, its "µs" would pass for "s".
func undecodedError(cell string) error {
	return fmt.Errorf("the cell %s is not UTF-8: save the file as \"CSV UTF-8\"", input.Quote(cell))
}
