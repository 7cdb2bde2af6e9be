package traffic

import (
	"errors"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/workloads/internal/param"
)

// A grid is the sides of a box. Its points are numbered with the first axis changing fastest.
type grid []int

func (g *grid) declare(e *Env) {
	p := param.Param{
		Name: "grid", Value: "AxBxC", Default: "(a ring, a square, or 512x512x512 and in 2D 4096x4096)",
		Usage: "tornado and transpose: the sides of the hosts' grid; halo: the cells of the whole domain",
	}
	param.Add(e.Set, g, p, func(text string) (sides grid, err error) {
		text = strings.NewReplacer("X", "x", "×", "x", ",", "x", " ", "").Replace(text)
		for word := range strings.SplitSeq(text, "x") {
			side, err := strconv.Atoi(word)
			if err != nil || side < 1 || side > 1<<20 || len(sides) == 22 {
				return nil, errors.New("must be sides such as 8x8x4, each from 1 to 1048576")
			}
			sides = append(sides, side)
		}
		return sides, nil
	})
}

func (g grid) String() string {
	var sides []string
	for _, side := range g {
		sides = append(sides, strconv.Itoa(side))
	}
	return strings.Join(sides, "x")
}

func (g grid) points() float64 {
	n := 1.0
	for _, side := range g {
		n *= float64(side)
	}
	return n
}

// move returns the point at a distance along an axis, and whether it had to wrap around the edge. The distance must
// be at most the side's length.
func (g grid) move(point, axis, distance int) (to int, wrapped bool) {
	stride, side := int(g[:axis].points()), g[axis]
	from := point / stride % side
	reached := (from + distance + side) % side
	return point + (reached-from)*stride, reached != from+distance
}
