package vef

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

const chainsPerLine = 64

// An agentWriter is an agent of a trace that is being written.
type agentWriter struct {
	owner   int
	chains  spool.Stream // the chain number of each of the agent's records
	several bool         // some chain is not 0
}

// AddAgent adds an agent and returns its task number. The agent lives on the host of the ordinary task owner, and
// takes no slot there. AddAgent may be called between records. An empty message between a task and its agent, or
// between two of its agents, is a hand-off, which takes no time.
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

// WriteInChain is [Writer.Write] for a record in one of an agent's chains. A chain may have any number from 0 to
// 2^62-1; an ordinary task has only chain 0. Chains run independently, so an AfterSend or AfterCollective dependency
// must name the previous record of the same chain. Write every record after all those that it waits for, so that the
// trace also runs without its annotations.
func (w *Writer) WriteInChain(r Record, chain int64) error {
	if chain < 0 || chain > maxChain || chain > 0 && r.Task < w.ranks {
		return fmt.Errorf("task %d cannot have chain %d: only agents have several, numbered up to %d",
			r.Task, chain, int64(maxChain))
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

// AddLabels labels a range of ids, before or after their records are written. It does not check that ranges are
// disjoint; [Load] does. Adapters are written only if some label names one other than 0, since a trace that knows of
// only one adapter has made no choice among them.
func (w *Writer) AddLabels(r LabelRange) error {
	if fault := r.fault(); fault != "" {
		return errors.New(fault)
	}
	w.labels = append(w.labels, r)
	return nil
}

// OmitAnnotations makes Encode and Save leave out all annotations, so that the text is pure VEF3. Agents then become
// ordinary tasks that issue their records in the order written.
func (w *Writer) OmitAnnotations() { w.plain = true }

// encodeAnnotations writes all annotation lines, if there are any. Write errors show in the caller's Flush.
func (w *Writer) encodeAnnotations(ctx context.Context, text *bufio.Writer) error {
	listed := len(w.agents) + len(w.labels) + len(w.recording.Times) + len(w.recording.Nodes) + len(w.endpoints.Names) +
		len(w.tree.regions)
	hasTimes := w.window.EndPS > 0 || w.starts.LastPS > 0
	if w.plain || listed == 0 && w.library == "" && w.endpoints.Numbering == "" && !hasTimes && !w.hasBlocks {
		return nil
	}
	fmt.Fprintln(text, annotationMark, "annotations", annotationVersion)
	if w.library != "" {
		fmt.Fprintln(text, annotationMark, "library", w.library)
	}
	w.encodeRecording(text)
	w.encodeEndpoints(text)
	if w.window.EndPS > 0 {
		fmt.Fprintln(text, annotationMark, "window", w.window.StartPS, w.window.EndPS)
	}
	if w.starts.LastPS > 0 {
		fmt.Fprintln(text, annotationMark, "starts", w.starts.FirstPS, w.starts.LastPS)
	}
	for task := range w.calls {
		if err := w.encodeCalls(ctx, text, task); err != nil {
			return err
		}
	}
	w.encodeRegions(text)
	for task := range w.marks {
		if err := w.encodeMarks(ctx, text, task); err != nil {
			return err
		}
	}
	if err := w.encodeBlocks(ctx, text); err != nil {
		return err
	}
	choosesAdapters := slices.ContainsFunc(w.labels, func(r LabelRange) bool { return r.Adapter > 0 })
	for i := range w.labels {
		_, _ = text.Write(w.labels[i].appendText(text.AvailableBuffer(), choosesAdapters))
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
