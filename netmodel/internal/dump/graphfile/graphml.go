package graphfile

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

var graphMLStart = scan.Pattern(`<(\w+:)?graphml\b`)

// A graphML is a file being read.
type graphML struct {
	*builder
	decoder     *xml.Decoder
	names       map[string]string // by key's id: the attribute's name
	nodeDefault nodeTraits
	edgeDefault edgeTraits
	declared    map[int]bool // the nodes that have an element
	isDirected  bool
	graphs      int
	// isZoo marks a map of the Internet Topology Zoo. All its nodes are routers, and only LinkSpeedRaw is a rate.
	isZoo bool
}

// A graphMLData is the value of an attribute. yEd keeps a label in an element of its own, beside the geometry.
type graphMLData struct {
	Key    string `xml:"key,attr"`
	Text   string `xml:",chardata"`
	Shapes []struct {
		NodeLabels []string `xml:"NodeLabel"`
		EdgeLabels []string `xml:"EdgeLabel"`
	} `xml:",any"`
}

type graphMLKey struct {
	ID      string `xml:"id,attr"`
	For     string `xml:"for,attr"`
	Name    string `xml:"attr.name,attr"`
	Default string `xml:"default"`
}

type graphMLEdge struct {
	Source     string        `xml:"source,attr"`
	Target     string        `xml:"target,attr"`
	SourcePort string        `xml:"sourceport,attr"`
	TargetPort string        `xml:"targetport,attr"`
	Directed   string        `xml:"directed,attr"`
	Data       []graphMLData `xml:"data"`
}

func readGraphML(f *scan.File, o Options) (*Graph, error) {
	g := &graphML{
		builder: newBuilder(f, o, "GraphML"), decoder: xml.NewDecoder(strings.NewReader(f.Text)),
		names: map[string]string{}, edgeDefault: noTraits(), declared: map[int]bool{},
	}
	// The text is UTF-8 by now, whatever its declaration says.
	g.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	err := g.elements()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, f.Errorf(syntax.Line, "this GraphML file is damaged or cut off (%s): write it again", syntax.Msg)
	} else if err != nil {
		return nil, err
	}
	for _, e := range g.edges {
		for _, end := range e.ends {
			if !g.declared[end] {
				return nil, f.Errorf(e.line, "the edge names %s, which is no node's id: add that node", g.quote(end))
			}
		}
		if g.isZoo && e.rate() == 0 {
			g.Warn("links without LinkSpeedRaw get link.rate", g.place(e))
		}
	}
	for i := range g.nodes {
		if g.isZoo {
			g.nodes[i].role = switchRole
		}
	}
	return g.graph()
}

// elements reads the document. A node may hold a graph, whose nodes and edges count like any others.
func (g *graphML) elements() error {
	var open []int // the nodes whose elements have not ended
	for {
		token, err := g.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return g.withPlace(err)
		}
		switch element := token.(type) {
		case xml.StartElement:
			open, err = g.start(element, open)
			if err != nil {
				return err
			}
		case xml.EndElement:
			if element.Name.Local == "node" {
				open = open[:len(open)-1]
			}
		}
	}
}

// withPlace adds the file and the line to an error of the decoder, unless that is a syntax error, which has its line.
func (g *graphML) withPlace(err error) error {
	if _, ok := errors.AsType[*xml.SyntaxError](err); ok || err == nil {
		return err
	}
	line, _ := g.decoder.InputPos()
	return g.Errorf(line, "this GraphML file cannot be read (%w): write it again", err)
}

func (g *graphML) start(element xml.StartElement, open []int) ([]int, error) {
	line, _ := g.decoder.InputPos()
	attribute := func(name string) string {
		for _, a := range element.Attr {
			if a.Name.Local == name {
				return a.Value
			}
		}
		return ""
	}
	switch element.Name.Local {
	case "key":
		return open, g.takeKey(line, element)
	case "graph":
		g.isDirected = cmp.Or(attribute("edgedefault"), "undirected") == "directed"
		if len(open) > 0 {
			g.nodes[open[len(open)-1]].role = groupRole
			break
		}
		g.graphs++
		if g.graphs > 1 {
			return nil, g.Errorf(line, "this is a second graph: keep one in the file")
		}
	case "node":
		id := scan.Clean(attribute("id"))
		node := g.node(id, g.nodeDefault)
		if g.declared[node] {
			return nil, g.Errorf(line, "a second node has the id %s: give each its own", scan.Quote(id))
		}
		g.declared[node] = true
		return append(open, node), g.checkID(line, id)
	case "edge":
		return open, g.takeEdge(line, element)
	case "hyperedge":
		return nil, g.Errorf(line, "a hyperedge is not a cable: replace it by a switch and edges")
	case "data":
		var data graphMLData
		err := g.decoder.DecodeElement(&data, &element)
		name, value := g.attribute(data)
		if len(open) > 0 {
			g.nodes[open[len(open)-1]].set(name, value)
		} else if name == "Creator" && strings.Contains(value, "Topology Zoo") {
			g.isZoo = true
		}
		return open, g.withPlace(err)
	}
	return open, nil
}

func (g *graphML) takeKey(line int, element xml.StartElement) error {
	var key graphMLKey
	if err := g.decoder.DecodeElement(&key, &element); err != nil {
		return g.withPlace(err)
	}
	name := cmp.Or(key.Name, key.ID)
	g.names[key.ID], g.isZoo = name, g.isZoo || name == "LinkSpeedRaw"
	isForAll := key.For == "" || key.For == "all"
	if isForAll || key.For == "node" {
		g.nodeDefault.set(name, strings.TrimSpace(key.Default))
	}
	if isForAll || key.For == "edge" {
		return g.setEdgeAt(line, &g.edgeDefault, name, key.Default)
	}
	return nil
}

func (g *graphML) attribute(data graphMLData) (name, value string) {
	for _, shape := range data.Shapes {
		if labels := append(shape.NodeLabels, shape.EdgeLabels...); len(labels) > 0 {
			return "label", strings.Join(labels, " ")
		}
	}
	return cmp.Or(g.names[data.Key], data.Key), strings.TrimSpace(data.Text)
}

func (g *graphML) takeEdge(line int, element xml.StartElement) error {
	var x graphMLEdge
	if err := g.decoder.DecodeElement(&x, &element); err != nil {
		return g.withPlace(err)
	}
	e := edge{
		ends:  [2]int{g.node(scan.Clean(x.Source), g.nodeDefault), g.node(scan.Clean(x.Target), g.nodeDefault)},
		ports: [2]string{x.SourcePort, x.TargetPort}, line: line, edgeTraits: g.edgeDefault,
		isDirected: x.Directed == "true" || x.Directed == "" && g.isDirected,
	}
	for _, data := range x.Data {
		name, value := g.attribute(data)
		if err := g.setEdgeAt(line, &e.edgeTraits, name, value); err != nil {
			return err
		}
	}
	return g.add(e)
}

func (g *graphML) setEdgeAt(line int, t *edgeTraits, name, value string) error {
	k := g.key(name)
	if name == "LinkSpeedRaw" {
		k.isRate, k.unit = true, "bps"
	} else if g.isZoo && name == "LinkSpeed" {
		return nil
	}
	if err := g.setEdge(t, k, value, func() string { return scan.AtLine(line) }); err != nil {
		return g.Errorf(line, "%w", err)
	}
	return nil
}
