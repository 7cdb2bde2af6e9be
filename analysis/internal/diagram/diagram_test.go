package diagram

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/topology"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(t *testing.T, edges string) (*topology.Graph, error) {
	path := filepath.Join(t.TempDir(), "edges")
	if err := os.WriteFile(path, []byte(edges), 0o666); err != nil {
		t.Fatal(err)
	}
	g, _, err := topology.Read(path)
	return g, err
}

// reread returns a graph that has forgotten its kind.
func reread(t *testing.T, g *topology.Graph) *topology.Graph {
	var edges strings.Builder
	return must(read(t, must(&edges, g.WriteEdges(&edges)).String()))
}

// texts returns what the SVG of a graph says.
func texts(t *testing.T, g *topology.Graph, title string, route [][2]int) (all []string) {
	var svg bytes.Buffer
	decoder := xml.NewDecoder(must(&svg, Draw(&svg, "svg", g, title, route)))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		}
		switch start, _ := must(token, err).(xml.StartElement); start.Name.Local {
		case "text":
			var text string
			all = append(all, *must(&text, decoder.DecodeElement(&text, &start)))
		case "", "svg", "g", "path":
		default:
			t.Errorf("the SVG has an element %q", start.Name.Local)
		}
	}
}

func wantTexts(t *testing.T, got []string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !slices.Contains(got, text) {
			t.Errorf("%q is not among %q", text, got)
		}
	}
}

// switchAt returns the one whose box holds a point, or -1. Parallel links may end a little beside it.
func (p *picture) switchAt(at point) int {
	return slices.IndexFunc(p.switches, func(m mark) bool {
		return math.Abs(real(at-m.at)) <= real(m.size)/2+1 && math.Abs(imag(at-m.at)) <= imag(m.size)/2+1
	})
}

// checkPicture returns the lines between switches, having checked that they are the graph's links, that no
// switch covers another, and that all marks are on the page.
func checkPicture(t *testing.T, g *topology.Graph) (lines int) {
	t.Helper()
	p := must(compose(g, "", nil, nil))
	for a, m := range p.switches {
		for b, n := range p.switches[:a] {
			if d, size := m.at-n.at, (m.size+n.size)/2; math.Abs(real(d)) < real(size) && math.Abs(imag(d)) < imag(size) {
				t.Fatalf("switch %d covers switch %d", a, b)
			}
		}
	}
	pg := p.page()
	for _, m := range slices.Concat(p.switches, p.marks) {
		if low, high := pg.origin+m.at-m.size/2, pg.size-pg.origin-m.at-m.size/2; !(min(real(low), imag(low), real(high), imag(high)) > 0) {
			t.Fatalf("%+v is off the page", m)
		}
	}
	missing := map[[2]int]int{}
	for a := range g.Switches() {
		for port := range g.Ports(g.Hosts() + a) {
			if peer, _ := g.Peer(g.Hosts()+a, port); peer > g.Hosts()+a {
				missing[[2]int{a, peer - g.Hosts()}]++
			}
		}
	}
	for _, s := range p.strokes {
		if slices.ContainsFunc(s.curve[:], cmplx.IsNaN) {
			t.Fatalf("a line runs through %v", s.curve)
		}
		if a, b := p.switchAt(s.curve[0]), p.switchAt(s.curve[3]); a >= 0 && b >= 0 && a != b {
			missing[[2]int{min(a, b), max(a, b)}]--
			lines++
		}
	}
	for pair, n := range missing {
		if n != 0 {
			t.Fatalf("switches %v have %d more links than lines", pair, n)
		}
	}
	return lines
}

func TestEveryLinkJoinsItsSwitches(t *testing.T) {
	for name, c := range map[string]struct {
		g     *topology.Graph
		links int // between switches
	}{
		"single switch":    {must(topology.SingleSwitch(8)), 0},
		"fat tree":         {must(topology.FatTree(4, 3, 2)), 2 * 16},
		"large fat tree":   {must(topology.FatTree(16, 3, 8)), 2 * 1024},
		"leaf-spine":       {must(topology.LeafSpine(16, 8, 16)), 16 * 8},
		"XGFT":             {must(topology.XGFT([]int{3, 3, 2}, []int{2, 2})), 6*2 + 4*2},
		"dragonfly":        {must(topology.Dragonfly(9, 4, 2, 2)), 36 * (3 + 2) / 2},
		"large dragonfly":  {must(topology.Dragonfly(33, 8, 4, 4)), 264 * (7 + 4) / 2},
		"two groups":       {must(topology.Dragonfly(2, 1, 2, 1)), 2},
		"megafly":          {must(topology.Megafly(5, 2, 2, 2, 2)), 5*2*2 + 5*4/2},
		"Slim Fly":         {must(topology.SlimFly(5, 3)), 50 * 7 / 2},
		"ring":             {must(topology.Torus([]int{8}, 2)), 8},
		"ring of two":      {must(topology.Torus([]int{2}, 1)), 1},
		"torus":            {must(topology.Torus([]int{4, 4, 4}, 1)), 64 * 3},
		"line":             {must(topology.Mesh([]int{5}, 2)), 4},
		"hypercube":        {must(topology.Mesh([]int{2, 2, 2, 2, 2, 2}, 1)), 64 * 6 / 2},
		"HyperX":           {must(topology.HyperX([]int{5, 4}, 3)), 20 * (4 + 3) / 2},
		"KNS":              {must(topology.KNS([]int{3, 3, 3}, 1, 1)), 27 * 3},
		"KNS of trees":     {must(topology.KNS([]int{4, 4}, 2, 2)), 8 * 2 * 4},
		"KNS of one line":  {must(topology.KNS([]int{4}, 1, 1)), 4},
		"mesh from a file": {reread(t, must(topology.Mesh([]int{5, 4}, 2))), 4*4 + 5*3},
		"dense file":       {reread(t, must(topology.SlimFly(5, 1))), 50 * 7 / 2},
	} {
		t.Run(name, func(t *testing.T) {
			if got := checkPicture(t, c.g); got != c.links {
				t.Errorf("%d lines between switches, want %d", got, c.links)
			}
			for port := range c.g.Ports(c.g.Hosts()) {
				c.g.Fail(c.g.Hosts(), port)
			}
			if got := checkPicture(t, c.g); got != c.links {
				t.Errorf("with a switch cut off, %d lines, want %d", got, c.links)
			}
		})
	}
}

// These have islands, parallel links, switches that no host reaches, and hosts with two links.
func TestRandomFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		switches, edges := 2+random.IntN(20), ""
		for host := range 1 + random.IntN(30) {
			edges += fmt.Sprintf("hosts h%d\n", host)
			for range 1 + random.IntN(5)/4 {
				edges += fmt.Sprintf("h%d s%d\n", host, random.IntN(switches))
			}
		}
		for a := range switches {
			for _, b := range random.Perm(switches)[:random.IntN(min(switches, 2+i%5))] {
				if a != b {
					edges += fmt.Sprintf("s%d s%d\n", a, b)
				}
			}
		}
		if !t.Run(fmt.Sprint(i), func(t *testing.T) { checkPicture(t, must(read(t, edges))) }) {
			t.Fatal(edges)
		}
	}
}

func TestPodsStandAboveTheirLeaves(t *testing.T) {
	const half, leaves = 4, 32
	p := must(compose(must(topology.FatTree(2*half, 3, half)), "", nil, nil))
	pitch := real(p.switches[1].at - p.switches[0].at)
	for sw, m := range p.switches[:leaves] {
		if cmplx.Abs(m.at-p.switches[0].at-complex(pitch*float64(sw), 0)) > 1e-6 || pitch <= 0 {
			t.Errorf("leaf %d is out of order, at %v", sw, m.at)
		}
	}
	for _, s := range p.strokes {
		if a := p.switchAt(s.curve[0]); a >= 0 && a < leaves && math.Abs(real(s.curve[3]-s.curve[0])) > (half-0.5)*pitch {
			t.Fatalf("a link from leaf %d leaves its pod", a)
		}
	}
}

func TestRouteAndFailuresStandOut(t *testing.T) {
	g := must(topology.Mesh([]int{3, 2}, 1)) // hosts 0 to 5, then switches 0 1 2 above 3 4 5
	toward := func(node, peer int) [2]int {
		for port := 0; ; port++ {
			if to, _ := g.Peer(node, port); to == peer {
				return [2]int{node, port}
			}
		}
	}
	g.Fail(6, toward(6, 7)[1])
	route := [][2]int{toward(0, 6), toward(6, 9), toward(9, 10), toward(10, 7), toward(7, 1)}
	p, ends := must(compose(g, "", route, nil)), map[pen][][2]int{}
	for _, s := range p.strokes {
		ends[s.pen] = append(ends[s.pen], [2]int{p.switchAt(s.curve[0]), p.switchAt(s.curve[3])})
	}
	if got, want := fmt.Sprint(ends[failedPen], ends[routePen]), "[[0 1]] [[-1 0] [-1 1] [0 3] [1 4] [3 4]]"; got != want {
		t.Errorf("the failed links and the route are %s, want %s", got, want)
	}
	for sw, m := range p.switches {
		if m.onRoute != (sw%3 < 2) {
			t.Errorf("switch %d is marked as on the route: %v", sw, m.onRoute)
		}
	}
	wantTexts(t, texts(t, g, "", route), "6 hosts, 6 switches, 13 links (1 failed)", "Route from host0 to host1: 5 links", "failed", "route")
}

func TestLegendAndCounts(t *testing.T) {
	wantTexts(t, texts(t, must(topology.LeafSpine(16, 2, 37)), "", nil), "37", "n hosts", "host link", "level 1")
	wantTexts(t, texts(t, must(topology.Dragonfly(33, 8, 4, 4)), "", nil), "4 hosts", "group 32", "within a group", "between groups")
	wantTexts(t, texts(t, must(read(t, "a x 25Gbps\nb y 25Gbps\nx y 100Gbps\nx y 100Gbps\nx y 100Gbps\n")), "", nil),
		"25Gbps", "100Gbps", "parallel links (up to 3)")
}

func TestNamesStayText(t *testing.T) {
	names := []string{`<b>a</b>`, `R&D &amp; co`, `"it's"`, `]]><!--`, `style="font-family:Liberation Sans`, "节点 é", `$x_1$ 100%s \n`}
	var edges string
	for _, name := range names[1:] {
		edges += fmt.Sprintf(`"%s" "%s"`+"\n", strings.ReplaceAll(name, `"`, `""`), names[0])
	}
	g := must(read(t, edges))
	wantTexts(t, texts(t, g, "</text><i/>\x00\xff", nil), append(names, "</text><i/> \ufffd")...)
	if err := Draw(io.Discard, "png", g, names[6], nil); err != nil {
		t.Error(err)
	}
}

func TestLongNamesAreShortened(t *testing.T) {
	if got := document.Shortened("abcdefghij", 5); got != "ab…ij" {
		t.Errorf("got %q", got)
	}
	for names, want := range map[string]string{
		"switch10,switch11":     "switch[10 11]",
		"rack 1 top,rack 1 toe": "rack 1 [top toe]",
		"leaf,leaf2":            "[]",
		"é1,è1":                 "[]",
	} {
		if prefix, rests := shorten(strings.Split(names, ",")); fmt.Sprintf("%s%v", prefix, rests) != want {
			t.Errorf("%s: got %q and %q, want %s", names, prefix, rests, want)
		}
	}
}

func TestPNGIsRedOnlyWithAFailure(t *testing.T) {
	g := must(topology.LeafSpine(2, 1, 1))
	for _, failed := range []bool{false, true} {
		if failed {
			g.Fail(0, 0)
		}
		var file bytes.Buffer
		image, red := must(png.Decode(must(&file, Draw(&file, "png", g, "", nil)))), false
		for y := range image.Bounds().Dy() * 3 / 4 { // above the legend
			for x := range image.Bounds().Dx() {
				r, green, b, _ := image.At(x, y).RGBA()
				red = red || r > 0xc000 && green+b < 0x4000
			}
		}
		if red != failed {
			t.Errorf("failed is %v, and red %v", failed, red)
		}
	}
}

func TestSameInputGivesSameBytes(t *testing.T) {
	g := reread(t, must(topology.Torus([]int{5, 4}, 2)))
	var first, second bytes.Buffer
	if err := errors.Join(Draw(&first, "svg", g, "", nil), Draw(&second, "svg", g, "", nil)); err != nil || first.String() != second.String() {
		t.Errorf("two pictures differ (%v)", err)
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	small := must(topology.SingleSwitch(2))
	for _, c := range []struct {
		g      *topology.Graph
		format string
		route  [][2]int
		want   string
	}{
		{small, "pdf", nil, "use svg or png"},
		{small, "svg", [][2]int{{0, 1}}, "node 0 by port 1"},
		{small, "svg", [][2]int{{3, 0}}, "node 3 by port 0"},
		{must(topology.Torus([]int{40, 40}, 1)), "svg", nil, "1600 switches, and the limit is 1500; export it as DOT"},
		{must(topology.LeafSpine(200, 101, 1)), "png", nil, "20200 links between switches, and the limit is 20000"},
		{must(topology.Mesh([]int{500, 2}, 1)), "svg", nil, "points long, and the limit is 4000"},
	} {
		var out bytes.Buffer
		if err := Draw(&out, c.format, c.g, "", c.route); err == nil || !strings.Contains(err.Error(), c.want) || out.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %s", err, out.Len(), c.want)
		}
	}
	_, closed := io.Pipe()
	closed.Close()
	for _, format := range []string{"svg", "png"} {
		if err := Draw(closed, format, small, "", nil); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s into a closed pipe: got %v", format, err)
		}
	}
}

func TestHostsCabledToEachOther(t *testing.T) {
	for edges, links := range map[string]int{
		"hosts a b\na b":                                          1,
		"hosts a b c d\na b\nb c\nc d\nd a":                       4,
		"hosts a b c d e\na b\na s\nb s\nc d\nc t\ne t\ns u\nt u": 8,
	} {
		g := must(read(t, edges))
		p := must(compose(g, "", nil, nil))
		if len(p.strokes) != links {
			t.Errorf("%q is drawn with %d lines, want %d", edges, len(p.strokes), links)
		}
		peer, _ := g.Peer(0, 0)
		wantTexts(t, texts(t, g, "", [][2]int{{0, 0}}), "a", "b", "host", "Route from a to "+g.Name(peer)+": 1 link")
	}
}
