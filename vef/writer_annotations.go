package vef

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

const chainsPerLine = 64

// An agentWriter is an agent of a trace that is being written.
type agentWriter struct {
	owner   int
	chains  spool.Stream // of each record
	several bool         // some chain is not 0
}

// AddAgent adds a task that lives on the host of an ordinary one and takes no
// slot there, and returns its number. It may be called at any time. An empty
// message among a task and its agents is a hand-off, which takes no time.
func (w *Writer) AddAgent(owner int) (int, error) {
	if owner < 0 || owner >= w.ranks {
		return 0, fmt.Errorf("an agent lives with one of tasks 0 to %d, not with %d", w.ranks-1, owner)
	}
	if w.header.Tasks == maxTasks {
		return 0, fmt.Errorf("a trace has at most %d tasks, agents included", maxTasks)
	}
	w.agents = append(w.agents, agentWriter{owner: owner})
	w.header.Tasks++
	return w.header.Tasks - 1, nil
}

// WriteInChain is [Writer.Write] for one of an agent's chains, which may have any
// numbers under 2^62. Chains run independently, and a record may count only from
// the one before it in its chain. So that the trace also runs without its
// annotations, write every record after all those that it waits for.
func (w *Writer) WriteInChain(r Record, chain int64) error {
	if chain < 0 || chain > maxChain || chain > 0 && r.Task < w.ranks {
		return fmt.Errorf("task %d cannot have chain %d: only agents have several, numbered up to %d", r.Task, chain, int64(maxChain))
	}
	if err := w.add(&r); err != nil {
		return err
	}
	if r.Task >= w.ranks {
		a := &w.agents[r.Task-w.ranks]
		a.chains.Put(chain)
		a.chains.EndEntry(&w.store, spool.BlockBytes(w.ranks))
		a.several = a.several || chain > 0
	}
	return w.store.Err()
}

// AddLabels labels a range of ids. It may be called at any time, and leaves
// overlaps to [Load].
func (w *Writer) AddLabels(r LabelRange) error {
	if fault := r.fault(); fault != "" {
		return errors.New(fault)
	}
	w.labels = append(w.labels, r)
	return nil
}

// OmitAnnotations leaves them all out of the text, which is then pure
// VEF3. Agents become ordinary tasks that issue their records in the order written.
func (w *Writer) OmitAnnotations() { w.plain = true }

// encodeAnnotations leaves write errors to the caller's Flush.
func (w *Writer) encodeAnnotations(ctx context.Context, text *bufio.Writer) error {
	listed := len(w.agents) + len(w.labels) + len(w.recording.Times) + len(w.recording.Nodes)
	if w.plain || listed == 0 && w.library == "" && !w.hasBlocks {
		return nil
	}
	fmt.Fprintln(text, annotationMark, "annotations", annotationVersion)
	if w.library != "" {
		fmt.Fprintln(text, annotationMark, "library", w.library)
	}
	w.encodeRecording(text)
	for task := range w.calls {
		if err := w.encodeCalls(ctx, text, task); err != nil {
			return err
		}
	}
	if err := w.encodeBlocks(ctx, text); err != nil {
		return err
	}
	for i := range w.labels {
		_, _ = text.Write(w.labels[i].appendText(text.AvailableBuffer()))
	}
	for i := range w.agents {
		fmt.Fprintln(text, annotationMark, "agent", w.ranks+i, w.agents[i].owner)
		if err := w.encodeChains(ctx, text, i); err != nil {
			return err
		}
	}
	fmt.Fprintln(text, closingLayout)
	return nil
}

func (w *Writer) encodeChains(ctx context.Context, text *bufio.Writer, agent int) error {
	if !w.agents[agent].several {
		return nil
	}
	chains := w.agents[agent].chains.Open(&w.store)
	more, err := chains.NextEntry()
	for more && ctx.Err() == nil {
		line := appendField(append(text.AvailableBuffer(), annotationMark+" chains "...), int64(w.ranks+agent))
		for i := 0; more && i < chainsPerLine; i++ {
			line = appendField(line, chains.Get())
			more, err = chains.NextEntry()
		}
		line[len(line)-1] = '\n'
		_, _ = text.Write(line)
	}
	return errors.Join(err, ctx.Err())
}
