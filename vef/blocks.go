package vef

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A reduce-scatter or an alltoallv is an alltoall in the records, and an annotation gives its blocks: the bytes for
// each rank. The loader puts the blocks in the store as 64-bit words, after a head of blocksHeadWords words: the
// operation, the number of ranks and the annotation's line.
//
//   - The body of a reduce-scatter is each rank's block.
//   - The body of an alltoallv is the offset of each rank's lists, and then the offset of their end. A rank has a
//     list of sends and a list of receives, as varints: a count, and that many pairs of a peer and a size.
const blocksHeadWords = 3

const blocksLayout = "#@ <reduce_scatter or alltoallv> G<n> <bytes>[*<ranks>] ..."

// A blockIndex maps a collective's id to the offset of its blocks. Those offsets live in the store, in pages of
// indexPageWords; the map holds only the offset of each page, by page number.
type blockIndex map[int64]int64

const indexPageWords = 512

// find returns the offset of a collective's blocks, if it has any.
func (x blockIndex) find(store *spool.Store, id int64) (offset int64, found bool, err error) {
	page, found := x[id/indexPageWords]
	if !found {
		return 0, false, nil
	}
	var word [1]int64
	err = store.ReadWords(word[:], page+id%indexPageWords*wordBytes)
	return word[0], word[0] != 0, err
}

// reserve allocates the index page for an id. Call it before appending the blocks, so that their offset is never 0,
// which means "no blocks".
func (x blockIndex) reserve(store *spool.Store, id int64) {
	if _, found := x[id/indexPageWords]; !found {
		x[id/indexPageWords] = store.Append(make([]byte, indexPageWords*wordBytes))
	}
}

func (x blockIndex) set(store *spool.Store, id, offset int64) {
	store.Overwrite(appendWords(nil, offset), x[id/indexPageWords]+id%indexPageWords*wordBytes)
}

func appendWords(b []byte, words ...int64) []byte {
	for _, word := range words {
		b = binary.LittleEndian.AppendUint64(b, uint64(word))
	}
	return b
}

// A blocksLoader gathers the rows of the alltoallv that is being read.
type blocksLoader struct {
	id, line    int64 // the collective, and the line of its first row
	rows, ranks int   // rows read and rows expected; rows is 0 between two collectives
	// sends and receives hold each rank's pairs of a peer and a size, as varints.
	sends, receives []blockList
	row             []int64 // scratch
}

type blockList struct {
	count int
	pairs []byte
}

func (list *blockList) add(peer int, bytes int64) {
	list.count++
	list.pairs = binary.AppendUvarint(binary.AppendUvarint(list.pairs, uint64(peer)), uint64(bytes))
}

// readBlocks parses the annotation of a reduce-scatter, or one row of an alltoallv.
func (l *loader) readBlocks(f *fields, op Op) {
	b := &l.notes.blocks
	id := f.labelled("collective", 'G')
	b.row = f.blockRow(b.row[:0], l.header.Tasks)
	_, repeated, _ := l.blocks.find(&l.store, id) // a failure of the store is reported after the line
	switch {
	case f.fault != "":
	case b.rows > 0 && (op != Alltoallv || id != b.id || len(b.row) != b.ranks):
		f.failf("%s", b.unfinished())
	case !l.closed.Has(id):
		f.failf("the trace has no collective G%d", id)
	case repeated:
		f.failf("G%d already has its blocks", id)
	case op == ReduceScatter:
		l.blocks.reserve(&l.store, id)
		head := appendWords(nil, int64(op), int64(len(b.row)), l.reader.line)
		l.blocks.set(&l.store, id, l.store.Append(appendWords(head, b.row...)))
	default:
		l.addRow(id)
	}
}

// unfinished describes, for an error, an alltoallv whose rows have stopped early.
func (b *blocksLoader) unfinished() string {
	return fmt.Sprintf("the alltoallv G%d of line %d has only %d of its %d rows, each of as many sizes",
		b.id, b.line, b.rows, b.ranks)
}

// blockRow appends the sizes on the rest of the line to row, expanding runs such as 8*3. It fails if the row would
// have more than most sizes.
func (f *fields) blockRow(row []int64, most int) []int64 {
	for first := true; f.fault == "" && (first || f.more()); first = false {
		size, count := f.repeated(f.word("sizes"))
		bytes, ok := parseDigits(size)
		switch {
		case !ok || bytes > maxBytes:
			f.failf("the size is %.40q, but must be a whole number from 0 to %d", size, int64(maxBytes))
		case count > int64(most-len(row)):
			f.failf("there are more sizes than the trace's %d tasks", most)
		default:
			for range count {
				row = append(row, bytes)
			}
		}
	}
	return row
}

// addRow adds the row just read to the current alltoallv. After the last row it writes the alltoallv to the store.
func (l *loader) addRow(id int64) {
	b := &l.notes.blocks
	if b.rows == 0 {
		b.id, b.line, b.ranks = id, l.reader.line, len(b.row)
		b.sends, b.receives = make([]blockList, b.ranks), make([]blockList, b.ranks)
	}
	for to, bytes := range b.row {
		if bytes > 0 && to != b.rows {
			b.sends[b.rows].add(to, bytes)
			b.receives[to].add(b.rows, bytes)
		}
	}
	b.rows++
	if b.rows < b.ranks {
		return
	}
	l.blocks.reserve(&l.store, id)
	words := appendWords(nil, int64(Alltoallv), int64(b.ranks), b.line)
	var lists []byte
	for rank := range b.ranks {
		lists = lists[:0]
		for _, list := range [...]blockList{b.sends[rank], b.receives[rank]} {
			lists = append(binary.AppendUvarint(lists, uint64(list.count)), list.pairs...)
		}
		words = appendWords(words, l.store.Append(lists))
	}
	l.blocks.set(&l.store, id, l.store.Append(appendWords(words, l.store.Size())))
	b.rows, b.sends, b.receives = 0, nil, nil
}

// blocksOf returns the head of the blocks of a step's collective, and the offset of their body. body is 0 if the
// collective has no blocks.
func (t *Trace) blocksOf(s *Step) (op Op, ranks int, line, body int64, err error) {
	offset, found, err := t.blocks.find(&t.store, s.ID)
	if err != nil || !found {
		return 0, 0, 0, 0, err
	}
	var head [blocksHeadWords]int64
	err = t.store.ReadWords(head[:], offset)
	return Op(head[0]), int(head[1]), head[2], offset + blocksHeadWords*wordBytes, err
}

// readReduceScatter turns an alltoall step into a ReduceScatter, whose blocks are at the offset body.
func (t *Trace) readReduceScatter(s *Step, body int64) (err error) {
	s.Op = ReduceScatter
	s.Call.Shares, err = t.readShares(s, body)
	if err != nil {
		return err
	}
	s.Call.Bytes = slices.Max(s.Call.Shares)
	if slices.Min(s.Call.Shares) == s.Call.Bytes {
		s.Call.Shares = nil
	}
	return nil
}

// readAlltoallv turns an alltoall step into an Alltoallv, and reads the rank's sends and receives through the table
// of offsets at body.
func (t *Trace) readAlltoallv(s *Step, body int64) error {
	var bounds [2]int64
	if err := t.store.ReadWords(bounds[:], body+int64(s.Call.Rank)*wordBytes); err != nil {
		return err
	}
	lists := make([]byte, bounds[1]-bounds[0])
	if err := t.store.Read(lists, bounds[0]); err != nil {
		return err
	}
	next := func() int64 {
		n, length := binary.Uvarint(lists)
		lists = lists[length:]
		return int64(n)
	}
	for _, list := range [...]*[]Block{&s.Call.Sends, &s.Call.Receives} {
		*list = make([]Block, next())
		for i := range *list {
			(*list)[i] = Block{Peer: int(next()), Bytes: next()}
		}
	}
	s.Op = Alltoallv
	return nil
}

// checkBlocks checks that a task's line of a collective agrees with the collective's blocks, if it has any.
func (l *loader) checkBlocks(s *Step, factsAt int64) error {
	op, ranks, line, body, err := l.blocksOf(s)
	if body == 0 {
		return err
	}
	const remedy = ": convert the trace again, or make them agree"
	if members := len(l.header.Communicators[s.Comm]); s.Op != Alltoall || ranks != members {
		return l.errorf(line, "this %v of %d ranks must be an alltoall of as many, but line %d has a %v of %d"+remedy,
			op, ranks, s.Line, s.Op, members)
	}
	total, _ := s.share(ranks)
	if err := l.readCall(s, factsAt); err != nil {
		return err
	}
	if sent := s.Call.sentToOthers(op); sent != total {
		return l.errorf(line, "in this %v, task %d has %d bytes for the others, but %d on line %d"+remedy,
			op, s.Task, sent, total, s.Line)
	}
	return nil
}

// sentToOthers returns the bytes that the rank sends to other ranks in a reduce-scatter or an alltoallv. The sum
// saturates above maxBytes.
func (c *Call) sentToOthers(op Op) (bytes int64) {
	if op == ReduceScatter && c.Shares == nil {
		peers := int64(len(c.Tasks) - 1)
		return min(c.Bytes, maxBytes/max(peers, 1)+1) * peers
	}
	for _, block := range c.Sends {
		bytes = min(bytes+block.Bytes, maxBytes+1)
	}
	for rank := 0; op == ReduceScatter && rank < len(c.Shares); rank++ {
		if rank != c.Rank {
			bytes = min(bytes+c.Shares[rank], maxBytes+1)
		}
	}
	return bytes
}
