package summary

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// notes says where the replay had to depart from a job's library or from its traced run. Each kind of departure gets
// one note, however many jobs it affects.
func (r *Report) notes() (notes []string) {
	var withLibrary, bareFlows []Job // the jobs whose traces lack MPI calls, by how they were replayed
	var buffering []Job
	var sends, collectives int64
	for _, job := range r.Jobs {
		switch {
		case job.LacksCalls && job.Library == "none":
			bareFlows = append(bareFlows, job)
		case job.LacksCalls:
			withLibrary = append(withLibrary, job)
		}
		if job.BufferedSends+job.BufferedCollectives > 0 {
			buffering = append(buffering, job)
			sends += job.BufferedSends
			collectives += job.BufferedCollectives
		}
	}
	const lacksCalls = "%s not say which sends block or when receives are posted, %s. " +
		"An MPI trace that is converted again says both."
	if len(withLibrary) > 0 {
		const effect = "so outside collectives no send waits for a late receiver"
		notes = append(notes, fmt.Sprintf(lacksCalls, tracesSubject(withLibrary), effect))
	}
	if len(bareFlows) > 0 {
		const effect = "and bare flows never wait for their receivers"
		notes = append(notes, fmt.Sprintf(lacksCalls, tracesSubject(bareFlows), effect))
	}
	if len(buffering) > 0 {
		var what []string
		if sends > 0 {
			what = append(what, wording.Count(sends, "send", "sends"))
		}
		if collectives > 0 {
			what = append(what, wording.Count(collectives, "collective", "collectives"))
		}
		notes = append(notes, fmt.Sprintf("%s had to be buffered, since a rendezvous would have waited for ever: "+
			"the program relies on buffering, or its trace lacks a receive. The first is at %s:%d.",
			wording.List(what), words.FileName(buffering[0].Trace), buffering[0].FirstBufferedLine))
	}
	notes = append(notes, r.LoadNotes()...)
	if note := layoutNote(r.Jobs); note != "" {
		notes = append(notes, note)
	}
	usesNCCL := func(j Job) bool { return j.Library == string(vef.NCCL) }
	if r.Fabric.Servers == nil && slices.ContainsFunc(r.Jobs, usesNCCL) {
		notes = append(notes, "This fabric has no GPU servers, so all of NCCL's traffic crosses it: "+
			"--fabric h100-rails or server.gpus gives it NVLink.")
	}
	return notes
}

// LoadNotes says where background jobs put less load on the fabric than their traces have.
func (r *Report) LoadNotes() (notes []string) {
	var thinned, paused []Job
	var leftOut int64
	for _, job := range r.Jobs {
		if job.LeftOut > 0 {
			thinned, leftOut = append(thinned, job), leftOut+job.LeftOut
		}
		if job.Paused > r.Makespan/20 {
			paused = append(paused, job)
		}
	}
	if len(thinned) > 0 {
		notes = append(notes, fmt.Sprintf("%s not get the whole load through in the background: %s left out, since "+
			"two earlier copies were still on the way. Some links are overloaded, or the trace is shorter than its "+
			"slowest flows.", tracesSubject(thinned), wording.Count(leftOut, "message was", "messages were")))
	}
	if len(paused) > 0 {
		notes = append(notes, fmt.Sprintf("%s not keep the load up in the background: that paused for %s, while each "+
			"pass waited for its last task. Make a mix's closed loops a job of their own, or its load last longer.",
			tracesSubject(paused), paused[0].Paused.Rounded()))
	}
	return notes
}

// tracesSubject returns the subject and verb of a sentence about the jobs' traces, such as "app.vef does".
func tracesSubject(jobs []Job) string {
	if len(jobs) == 1 {
		return words.FileName(jobs[0].Trace) + " does"
	}
	return fmt.Sprintf("The traces of %d jobs, the first of them %s, do", len(jobs), words.FileName(jobs[0].Trace))
}
