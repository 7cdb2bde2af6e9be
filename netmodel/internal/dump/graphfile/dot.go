package graphfile

import (
	"html"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// A dotGraph is a DOT file being read. gonum's syntax tree has no line numbers, so messages name the edge.
type dotGraph struct {
	*builder
	*ast.Graph
	strictEdges map[[2]int]int // in a strict graph, by ends: the index of their one edge
	pairs       int            // how many pairs of nodes the edge statements have named
}

// A dotScope has the defaults of a graph or a subgraph.
type dotScope struct {
	node        nodeTraits
	shape       string
	edge        edgeTraits
	isInvisible bool // such edges only guide the layout
}

// A dotEnd is a node in an edge statement.
type dotEnd struct {
	node int
	port string
}

func readDOT(f *scan.File, o Options) (*Graph, error) {
	tree, err := parseDOT(f)
	if err != nil {
		return nil, err
	}
	g := &dotGraph{builder: newBuilder(f, o, "DOT"), Graph: tree, strictEdges: map[[2]int]int{}}
	if _, err := g.statements(tree.Stmts, dotScope{edge: noTraits()}); err != nil {
		return nil, err
	}
	if _, ok := g.index[""]; ok {
		return nil, g.checkID(0, "")
	}
	return g.graph()
}

// statements reads those of a graph or a subgraph, and returns the nodes that they name.
func (g *dotGraph) statements(all []ast.Stmt, scope dotScope) (members []dotEnd, err error) {
	for _, statement := range all {
		var named []dotEnd
		switch s := statement.(type) {
		case *ast.NodeStmt:
			named, err = g.vertex(s.Node, scope)
			g.setNode(named[0].node, s.Attrs, scope.shape)
		case *ast.EdgeStmt:
			named, err = g.chain(s, scope)
		case *ast.Subgraph:
			named, err = g.statements(s.Stmts, scope)
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.EdgeKind:
				err = g.setEdges(&scope, s.Attrs, func() string { return "the edges' defaults" })
			case ast.NodeKind:
				scope.shape = setNodeTraits(&scope.node, s.Attrs, scope.shape)
			}
		}
		if err != nil {
			return nil, err
		}
		members = append(members, named...)
	}
	return members, nil
}

// vertex returns the nodes at one end of an edge statement, each once.
func (g *dotGraph) vertex(v ast.Vertex, scope dotScope) ([]dotEnd, error) {
	if n, ok := v.(*ast.Node); ok {
		end := dotEnd{node: g.node(scan.Clean(unquote(n.ID)), scope.node)}
		if n.Port != nil {
			end.port = unquote(n.Port.ID)
		}
		return []dotEnd{end}, nil
	}
	members, err := g.statements(v.(*ast.Subgraph).Stmts, scope)
	isSeen := map[int]bool{}
	return slices.DeleteFunc(members, func(end dotEnd) bool {
		was := isSeen[end.node]
		isSeen[end.node] = true
		return was
	}), err
}

// chain reads an edge statement, and returns the nodes that it names.
func (g *dotGraph) chain(s *ast.EdgeStmt, scope dotScope) ([]dotEnd, error) {
	tails, err := g.vertex(s.From, scope)
	named := tails
	for step := s.To; step != nil && err == nil; step = step.To {
		var heads []dotEnd
		heads, err = g.vertex(step.Vertex, scope)
		g.pairs += len(tails) * len(heads)
		if g.pairs > g.MaxCables {
			return nil, g.Errorf(0, "there are over %d edges, which is the limit: use fewer", g.MaxCables)
		}
		for i := 0; i < len(tails)*len(heads) && err == nil; i++ {
			err = g.edge(tails[i/len(heads)], heads[i%len(heads)], s.Attrs, scope)
		}
		tails, named = heads, append(named, heads...)
	}
	return named, err
}

func (g *dotGraph) edge(tail, head dotEnd, attributes []*ast.Attr, scope dotScope) error {
	e := edge{ends: [2]int{tail.node, head.node}, ports: [2]string{tail.port, head.port}, isDirected: g.Directed}
	key := e.ends
	if !g.Directed {
		slices.Sort(key[:])
	}
	old, isRepeated := g.strictEdges[key]
	if isRepeated {
		scope.edge = g.edges[old].edgeTraits
	}
	cables, attributes := g.bundle(e, attributes)
	if err := g.setEdges(&scope, attributes, func() string { return g.place(e) }); err != nil {
		return err
	}
	e.edgeTraits, e.parallels = scope.edge, cables-1
	switch {
	case scope.isInvisible:
		return nil
	case isRepeated:
		g.edges[old].edgeTraits = e.edgeTraits
		return nil
	case g.Strict && tail.node != head.node:
		g.strictEdges[key] = len(g.edges)
	}
	return g.add(e)
}

var ibNodeID = scan.Pattern(`^[SHR]-[0-9a-f]{16}$`)

// bundle returns the number of cables that an edge stands for, and the attributes of each. ibtopotool draws parallel
// cables as one arc between GUIDs, whose penwidth is their number and whose weight is their total in Gb/s.
func (g *dotGraph) bundle(e edge, attributes []*ast.Attr) (cables int, each []*ast.Attr) {
	gbps := 0.0
	for _, a := range attributes {
		switch a.Key {
		case "penwidth":
			cables = scan.Decimal(unquote(a.Val))
		case "weight":
			gbps = g.Quantity(unquote(a.Val)).Number
		}
	}
	isOfGUIDs := func(end int) bool { return ibNodeID().MatchString(g.nodes[end].id) }
	if cables < 1 || cables > g.MaxPorts || gbps <= 0 || !isOfGUIDs(e.ends[0]) || !isOfGUIDs(e.ends[1]) {
		return 1, attributes
	}
	return cables, []*ast.Attr{{Key: "gbps", Val: strconv.FormatFloat(gbps/float64(cables), 'f', -1, 64)}}
}

func (g *dotGraph) setEdges(scope *dotScope, attributes []*ast.Attr, where func() string) error {
	for _, a := range attributes {
		key, value := unquote(a.Key), labelText(a.Val)
		if key == "style" {
			scope.isInvisible = strings.Contains(value, "invis")
		}
		if err := g.setEdge(&scope.edge, g.key(key), value, where); err != nil {
			return g.Errorf(0, "at %s, %w", where(), err)
		}
	}
	return nil
}

var exportedID = scan.Pattern(`^n\d+$`)

func (g *dotGraph) setNode(node int, attributes []*ast.Attr, shape string) {
	n := &g.nodes[node]
	shape = setNodeTraits(&n.nodeTraits, attributes, shape)
	// In our own export the shape is the role.
	if g.ID == "fabric" && n.role == noRole && n.label != "" && exportedID().MatchString(n.id) {
		n.role = map[string]role{"ellipse": hostRole, "box": switchRole}[shape]
	}
}

// setNodeTraits returns the shape that the attributes give, or else the one that it was given.
func setNodeTraits(t *nodeTraits, attributes []*ast.Attr, shape string) string {
	for _, a := range attributes {
		if key := unquote(a.Key); key == "shape" {
			shape = unquote(a.Val)
		} else if a.Val != `"\N"` { // which stands for the node's id
			t.set(key, labelText(a.Val))
		}
	}
	return shape
}

// unquote returns the text of an id.
func unquote(id string) string {
	if len(id) < 2 || id[0] != '"' && id[0] != '<' {
		return id
	}
	return strings.ReplaceAll(id[1:len(id)-1], `\"`, `"`)
}

var (
	labelEscapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, " ", `\l`, " ", `\r`, " ")
	htmlTag      = scan.Pattern(`<[^<>]*>`)
)

// labelText returns an attribute's value as Graphviz would show it, on one line.
func labelText(value string) string {
	switch {
	case len(value) >= 2 && value[0] == '"':
		value = labelEscapes.Replace(value[1 : len(value)-1])
	case len(value) >= 2 && value[0] == '<':
		value = htmlTag().ReplaceAllString(value[1:len(value)-1], " ")
	}
	return html.UnescapeString(value)
}
