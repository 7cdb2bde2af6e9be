package summary

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/words"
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
	if i := slices.IndexFunc(r.Jobs, func(job Job) bool { return job.LeftOut > 0 }); i >= 0 {
		notes = append(notes, fmt.Sprintf("The load of %s is lower than its trace's: %s left out, since two earlier "+
			"copies were still on the way. A trace that lasts longer than its slowest flows avoids that.",
			words.FileName(r.Jobs[i].Trace), wording.Count(r.Jobs[i].LeftOut, "message was", "messages were")))
	}
	if note := layoutNote(r.Jobs); note != "" {
		notes = append(notes, note)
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
