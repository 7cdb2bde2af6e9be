package analysis

// maxMatrixSide is the most rows of a matrix. Beyond that, neighbours share one.
const maxMatrixSide = 256

// A matrix holds the bytes from each sender, a row, to each receiver.
type matrix struct {
	ends, perCell int
	cells         [][]float64
}

func newMatrix(ends int) *matrix { return newCoarseMatrix(ends, maxMatrixSide) }

func newCoarseMatrix(ends, maxSide int) *matrix {
	m := &matrix{ends: ends, perCell: max((ends+maxSide-1)/maxSide, 1)}
	m.cells = grid((ends+m.perCell-1)/m.perCell, (ends+m.perCell-1)/m.perCell)
	return m
}

func grid(rows, columns int) [][]float64 {
	cells := make([][]float64, rows)
	for i := range cells {
		cells[i] = make([]float64, columns)
	}
	return cells
}

func (m *matrix) add(src, dst int, bytes float64) {
	if min(src, dst) >= 0 && max(src, dst) < m.ends {
		m.cells[src/m.perCell][dst/m.perCell] += bytes
	}
}
