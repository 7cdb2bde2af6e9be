package calltree

// Limits on the tree, which bound its memory and the length of a path.
const (
	maxDepth = 100
	maxNodes = 1 << 20
)

// A tree holds the call paths of all ranks.
type tree struct {
	root  *node
	nodes []*node // without the root, each after its parent
	// children has nil for a name that is no region of its own under that parent.
	children  map[edge]*node
	complete  bool  // the survey is over, so no path is added
	overflows int64 // entries that the limits have hidden
}

type edge struct {
	parent *node
	name   string
}

func newTree() *tree { return &tree{root: &node{}, children: map[edge]*node{}} }

// child returns the region that a rank enters from parent by a name. It returns nil if the rank is in a region of that
// name already, since a recursive call belongs to the outermost one, and beyond the limits.
func (t *tree) child(parent *node, name string) *node {
	child, known := t.children[edge{parent, name}]
	if known || t.complete {
		return child
	}
	outer := parent
	for outer != nil && outer.name != name {
		outer = outer.parent
	}
	switch {
	case len(t.children) == maxNodes, outer == nil && parent.depth == maxDepth:
		t.overflows++
		return nil
	case outer == nil:
		child = &node{name: name, parent: parent, depth: parent.depth + 1}
		t.nodes = append(t.nodes, child)
	}
	t.children[edge{parent, name}] = child
	return child
}

// A frame is an entry that a rank has not yet left.
type frame struct {
	name      string
	region    *node // nil if the entry is no region of its own
	innermost *node // that region, or else the one around
	before    totals
}

// A stack holds a rank's frames, outermost first.
type stack []frame

// push adds an entry, before which the rank has done so much.
func (s *stack) push(t *tree, name string, before totals) {
	f := frame{name: name, innermost: t.root, before: before}
	if len(*s) > 0 {
		f.innermost = (*s)[len(*s)-1].innermost
	}
	f.region = t.child(f.innermost, name)
	if f.region != nil {
		f.innermost = f.region
	}
	*s = append(*s, f)
}

func (s *stack) pop() frame {
	f := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return f
}

// lengthAfter returns how many frames remain after an exit. It also ends the frames inside the one that it names, and
// does nothing if it names none. The search is bounded, so that stray exits cannot take quadratic time.
func (s stack) lengthAfter(name string) int {
	for i := len(s) - 1; i >= max(len(s)-maxDepth, 0); i-- {
		if s[i].name == name {
			return i
		}
	}
	return len(s)
}
