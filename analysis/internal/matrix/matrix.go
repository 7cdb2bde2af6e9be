// Package matrix adds up traffic by sender and receiver, in bounded memory.
package matrix

// maxSide is the most rows and columns of a matrix from [New].
const maxSide = 256

// A Matrix holds the bytes from each sender to each receiver, which are hosts or tasks.
type Matrix struct {
	// Cells has a row for each block of senders and a column for each block of receivers.
	Cells [][]float64
	// PerCell is the number of consecutive hosts or tasks in a block.
	PerCell int

	ends int // the number of hosts or tasks
}

// New returns an empty matrix of at most 256 rows for ends hosts or tasks.
func New(ends int) *Matrix { return NewCoarse(ends, maxSide) }

// NewCoarse is like [New], with at most side rows.
func NewCoarse(ends, side int) *Matrix {
	perCell := max((ends+side-1)/side, 1)
	blocks := (ends + perCell - 1) / perCell
	return &Matrix{Cells: Grid(blocks, blocks), PerCell: perCell, ends: ends}
}

// Grid returns rows of zeros.
func Grid(rows, columns int) [][]float64 {
	cells := make([][]float64, rows)
	for i := range cells {
		cells[i] = make([]float64, columns)
	}
	return cells
}

// Add counts bytes from src to dst. It ignores an end that is out of range, as in a damaged table.
func (m *Matrix) Add(src, dst int, bytes float64) {
	if min(src, dst) >= 0 && max(src, dst) < m.ends {
		m.Cells[src/m.PerCell][dst/m.PerCell] += bytes
	}
}
