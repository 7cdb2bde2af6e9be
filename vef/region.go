package vef

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits on regions. That on paths keeps a small file with a deep tree from filling the memory.
const (
	maxRegions    = 1 << 20
	maxRegionName = 256     // bytes
	maxPathBytes  = 1 << 28 // in the paths of all regions together
)

const regionLayout = `#@ region <number> "<name>" [in <the enclosing region>]`

// NoRegion stands for the program outside all regions.
const NoRegion = -1

// StepRegion is the path of the region whose occurrences are the steps of a training job.
const StepRegion = "step"

// A Region is a named part of the traced program, such as a function, a phase or a source line. A part that is reached
// from several enclosing regions is a Region of its own under each, so a trace's regions form a tree.
type Region struct {
	Name   string
	Parent int // the index of the enclosing region, which is lower than its own, or NoRegion
	// Path is the names from the outermost region down to this one, joined by slashes. A slash or a backslash within
	// a name has a backslash before it, so no two regions share a path.
	Path string
}

// A Mark says that a rank enters or leaves a region. Like an [Event] it belongs to the rank's next record, and happens
// during that record's computation time, after the record's dependency is met. A rank leaves only its innermost
// region, and enters only a child of that. Regions that are still open after its last record end there.
type Mark struct {
	Region int // the index in [Trace.Regions]
	Enter  bool
	// OffsetPS is how much of the record's TimePS has passed at the mark.
	OffsetPS int64
	// AfterEvents counts the record's events that come before the mark.
	AfterEvents int
	// Occurrence counts the rank's entries into the region, from 1, up to the one that the mark begins or ends. In a
	// trace that was cut from a longer one, it is the count in the longer one.
	Occurrence int64
}

// Regions returns the trace's regions, each after its parent. The caller must not change them.
func (t *Trace) Regions() []Region { return t.regions }

// Regions returns the regions that [Writer.AddRegion] has defined so far. The caller must not change them.
func (w *Writer) Regions() []Region { return w.tree.regions }

// A regionTree collects the regions of a trace that is being read or written.
type regionTree struct {
	regions   []Region
	index     map[regionKey]int
	pathBytes int
}

type regionKey struct {
	name   string
	parent int
}

// add returns the index of a region, which it defines unless it is known.
func (t *regionTree) add(name string, parent int) (int, error) {
	if region, known := t.index[regionKey{name, parent}]; known {
		return region, nil
	}
	switch {
	case parent < NoRegion || parent >= len(t.regions):
		return 0, fmt.Errorf("the enclosing region is %d, which is not defined before this one", parent)
	case name == "" || len(name) > maxRegionName || !utf8.ValidString(name):
		return 0, fmt.Errorf("a region's name must be UTF-8 of 1 to %d bytes", maxRegionName)
	}
	path := strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), "/", `\/`)
	if parent != NoRegion {
		path = t.regions[parent].Path + "/" + path
	}
	if len(t.regions) == maxRegions || t.pathBytes+len(path) > maxPathBytes {
		return 0, fmt.Errorf("a trace has at most %d regions, whose paths take at most %d MiB in all",
			maxRegions, maxPathBytes>>20)
	}
	if t.index == nil {
		t.index = map[regionKey]int{}
	}
	t.index[regionKey{name, parent}] = len(t.regions)
	t.regions, t.pathBytes = append(t.regions, Region{name, parent, path}), t.pathBytes+len(path)
	return len(t.regions) - 1, nil
}

// after returns a rank's innermost region after the mark m, given the one before it.
func (t *regionTree) after(m *Mark, innermost int) (int, error) {
	switch {
	case !m.Enter && innermost == NoRegion:
		return 0, errors.New("leaves a region while it is in none")
	case m.Region < 0 || m.Region >= len(t.regions):
		return 0, fmt.Errorf("names region %d, which is not defined", m.Region)
	case m.Enter && t.regions[m.Region].Parent == innermost:
		return m.Region, nil
	case m.Enter:
		return 0, fmt.Errorf("enters %s from %s, which does not directly enclose it",
			t.describe(m.Region), t.describe(innermost))
	case m.Region != innermost:
		return 0, fmt.Errorf("leaves %s while it is in %s", t.describe(m.Region), t.describe(innermost))
	}
	return t.regions[innermost].Parent, nil
}

func (t *regionTree) describe(region int) string {
	if region == NoRegion {
		return "the top level"
	}
	return fmt.Sprintf("region %d (%.60q)", region, t.regions[region].Name)
}

// AddRegion returns the index of the region with the given name in the region parent, which may be [NoRegion]. It
// defines the region unless an earlier call has. A name is UTF-8 of 1 to 256 bytes.
func (w *Writer) AddRegion(name string, parent int) (int, error) { return w.tree.add(name, parent) }

// encodeRegions writes the "region" annotations. Write errors show in the caller's Flush.
func (w *Writer) encodeRegions(text *bufio.Writer) {
	for i, r := range w.tree.regions {
		fmt.Fprintf(text, "%s region %d %s", annotationMark, i, strconv.QuoteToASCII(r.Name))
		if r.Parent != NoRegion {
			fmt.Fprintf(text, " in %d", r.Parent)
		}
		fmt.Fprintln(text)
	}
}

func (l *loader) readRegion(f *fields) {
	tree := &l.notes.tree
	number, name, parent := int(f.number("region's number", maxID)), f.name("region's name"), NoRegion
	if f.more() {
		if word := string(f.word("")); !strings.EqualFold(word, "in") {
			f.failf("%.40q follows the region's name, which must be in double quotes if it has blanks", word)
		}
		parent = int(f.number("enclosing region", maxID))
	}
	if next := len(tree.regions); number != next {
		f.failf("this is region %d, but region %d is next: number them from 0, in order", number, next)
	}
	if region, err := tree.add(name, parent); err != nil {
		f.failf("%v", err)
	} else if region != number {
		f.failf("region %d already has this name in the same place: use that one, or rename this", region)
	}
	l.regions = tree.regions
}
