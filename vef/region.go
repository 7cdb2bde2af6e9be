package vef

// maxRegions is the most regions that a trace may define.
const maxRegions = 1 << 20

// NoRegion stands for the program outside all regions.
const NoRegion = -1

// A Region is a named part of the traced program, such as a function, a phase or a source line. A part that is reached
// from several enclosing regions is a Region of its own under each, so a trace's regions form a tree.
type Region struct {
	Name   string
	Parent int // the index of the enclosing region, which is lower than its own, or NoRegion
	// Path is the names from the outermost region down to this one, joined by slashes. No two regions share a path.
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
