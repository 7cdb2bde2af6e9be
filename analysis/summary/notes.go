package summary

import (
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// notes says where the replay of a job had to depart from its library or from the traced run, each kind of thing once.
func (r *Report) notes() (notes []string) {
	var plain, unnamed, buffering []Job
	var sends, collectives int64
	for _, job := range r.Jobs {
		switch {
		case job.LacksCalls && job.Library == "none":
			unnamed = append(unnamed, job)
		case job.LacksCalls:
			plain = append(plain, job)
		}
		if job.BufferedSends+job.BufferedCollectives > 0 {
			buffering, sends, collectives = append(buffering, job), sends+job.BufferedSends, collectives+job.BufferedCollectives
		}
	}
	if len(plain) > 0 {
		notes = append(notes, tracesSubject(plain)+" not say which sends block or when receives are posted, so outside collectives no send "+
			"waits for a late receiver. An MPI trace that is converted again says both.")
	}
	if len(unnamed) > 0 {
		notes = append(notes, tracesSubject(unnamed)+" not say which sends block or when receives are posted, and bare flows never wait for "+
			"their receivers. An MPI trace that is converted again says both.")
	}
	if len(buffering) > 0 {
		var what []string
		if sends > 0 {
			what = append(what, wording.Count(sends, "send", "sends"))
		}
		if collectives > 0 {
			what = append(what, wording.Count(collectives, "collective", "collectives"))
		}
		notes = append(notes, fmt.Sprintf("%s had to be buffered, since a rendezvous would have waited for ever: the program relies on "+
			"buffering, or its trace lacks a receive. The first is at %s:%d.",
			strings.Join(what, " and "), words.FileName(buffering[0].Trace), buffering[0].FirstBufferedLine))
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
