package simgrid

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// oldSpellings are action names that suggest a trace of SimGrid 3.19 or before.
var oldSpellings = []string{
	"Isend", "Irecv", "waitAll", "allReduce", "allToAll", "allToAllV", "gatherV", "allGather", "allGatherV",
	"reduceScatter",
}

func (t *trace) survey(paths []string) error {
	t.in.Expect(paths, 2)
	t.fileOf, t.balances = map[int]string{}, map[pair]balance{}
	hasTags, seen := false, map[string]bool{}
	for _, path := range paths {
		if seen[path] {
			return fmt.Errorf("%s: the index lists %s twice: list each file once", t.in.Path, path)
		}
		seen[path], t.recorded = true, t.recorded || recordedName.MatchString(input.BaseName(path))
		err := t.eachAction(path, func(rank int, words [][]byte, _ int64) error {
			if other := t.fileOf[rank]; other == "" {
				t.fileOf[rank] = path
			} else if other != path {
				return fmt.Errorf("%s also has lines of rank %d, so these are several traces: name one, or its index",
					other, rank)
			}
			isAction := func(name string) bool { return name == string(words[0]) }
			t.old = t.old || slices.ContainsFunc(oldSpellings, isAction)
			switch arguments := len(words) - 1; string(input.Fold(words[0])) {
			case "send", "ssend", "bsend", "rsend", "isend", "issend", "ibsend", "irsend", "recv", "irecv":
				t.countTransfer(rank, words, 1, !bytes.HasSuffix(words[0], []byte("recv")), false)
				t.old, hasTags = t.old || arguments == 2, hasTags || arguments == 4
			case "wait", "test":
				t.old, hasTags = t.old || arguments == 0, hasTags || arguments == 3
			case "gather", "scatter", "igather", "iscatter":
				t.full, t.short = t.full || arguments == 5, t.short || arguments == 4
			case "sendrecv", "isendrecv":
				t.countTransfer(rank, words, 2, true, true)
				t.countTransfer(rank, words, 4, false, true)
				t.lossy = true
			case "startall":
				t.lossy = true
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	t.old, t.recorded = t.old && !hasTags, t.recorded || t.full && t.short
	return nil
}

type pair struct{ from, to int }

// A balance is a pair's sends less its receives: in all, and in sendRecv lines.
type balance struct{ all, untagged int }

// countTransfer counts a send or a receive, whose peer is one of the words.
func (t *trace) countTransfer(rank int, words [][]byte, peerAt int, sends, untagged bool) {
	if peerAt >= len(words) {
		return
	}
	peer, _ := strconv.Atoi(string(words[peerAt])) // the second pass reports a bad one
	p, weight := pair{peer, rank}, -1
	if sends {
		p, weight = pair{rank, peer}, 1
	}
	b := t.balances[p]
	b.all += weight
	if untagged {
		b.untagged += weight
	}
	t.balances[p] = b
}

// tagOf returns the tag to match a message by. sendRecv lines have no tags, so if they pair up with plain sends or
// receives between two ranks, all messages of that pair get tag 0 and match in order.
func (t *trace) tagOf(from, to, tag int) int {
	if b := t.balances[pair{from, to}]; t.lossy && b.all == 0 && b.untagged != 0 {
		return 0
	}
	return tag
}
