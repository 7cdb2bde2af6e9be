package convert

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/cut"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// vefFormat is no row of formats, because VEF is an input only when it is to be cut.
var vefFormat = format{name: "vef", aliases: "vef3", claims: by(isVEF), single: true, read: readVEF}

func isVEF(head *input.Head) bool {
	_, err := vef.NewReader(strings.NewReader(head.Bytes), head.Path)
	return err == nil || strings.HasPrefix(head.First("#"), "vef3 ")
}

func readVEF(c *conversion) error {
	c.in.Expect(c.files, 1)
	file, err := c.in.Open(c.files[0])
	if err != nil {
		return err
	}
	defer file.Close()
	c.whole, err = vef.Load(c.ctx, file, c.files[0])
	return err
}

// keepPart replaces the conversion's output, and its counts, by those of a part. On failure there is no output.
func (c *conversion) keepPart(selection *cut.Selection) (err error) {
	if c.whole == nil {
		err = c.loadOutput()
		if err != nil {
			return err
		}
	}
	defer c.whole.Close()
	var part *cut.Counts
	c.out, part, err = cut.Keep(c.ctx, c.whole, selection)
	if err != nil {
		return err
	}
	c.tasks, c.names, c.part = c.whole.Ranks(), c.whole.Endpoints().Names, &part.Summary
	c.recording = vef.Recording{Nodes: c.whole.Recording().Nodes}
	n := &c.counts
	n.Sends, n.SendBytes, n.Regions = part.Sends.Messages, part.Sends.Bytes, part.Regions
	n.OneSided, n.OneSidedBytes = part.OneSided.Messages, part.OneSided.Bytes
	n.Collectives, n.Asides, n.Warnings = map[string]int64{}, map[string]int64{}, append(n.Warnings, part.Warnings...)
	n.CollectiveBytes, n.Agents = nil, c.whole.Header().Tasks-c.whole.Ranks()
	for op, calls := range part.Collectives {
		n.Collectives[strings.Replace(op.String(), "broadcast", "bcast", 1)] = calls
	}
	if n.Skipped == nil {
		n.Skipped = map[string]int64{}
	}
	return nil
}

// loadOutput turns c.out into c.whole, and closes it. The text passes through a pipe, so it is never held whole.
func (c *conversion) loadOutput() (err error) {
	text, pipe := io.Pipe()
	encoded := make(chan error)
	go func() {
		err := c.out.Encode(c.ctx, pipe)
		pipe.CloseWithError(err)
		encoded <- errors.Join(err, c.out.Close())
	}()
	c.whole, err = vef.Load(c.ctx, text, c.in.Path)
	text.CloseWithError(err)
	errEncoding := <-encoded
	if err == nil && errEncoding != nil {
		_ = c.whole.Close() // the first failure says more
	}
	return cmp.Or(err, errEncoding)
}
