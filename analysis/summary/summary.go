// Package summary defines the brief description of a run that vef-replay prints. The package record returns a [Report]
// when a replay ends, and the package analysis builds the same Report from a run folder. Times are picoseconds of
// simulated time. The measured window runs from the end of the warm-up to the end of the run.
//
// summary.go has the types and their text, recorded.go compares a job with its traced run, efficiency.go with its
// replay on an ideal network, and notes.go has the notes on where a replay departs from the traced program.
// steps.go has the steps and the bus bandwidth of a job under NCCL, and stepstext.go their text.
// linkevents.go has the links that events impaired.
package summary

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A Report is a run in brief, as vef-replay prints it. Each pointer is nil if there was nothing to measure, or if the
// run folder lacks the table that it comes from.
type Report struct {
	// Summary has the status, the makespan and the totals of the measured window.
	replay.Summary
	// Jobs describes each job, in order of the jobs' numbers.
	Jobs []Job `json:"jobs"`
	// Delay says how long messages took, and why.
	Delay *Delay `json:"delay"`
	// BusiestPort is the port that spent the most time sending.
	BusiestPort *Port `json:"busiest_port"`
	// MostStalledPort is the port that spent the most time paused or out of credits.
	MostStalledPort *Port `json:"most_stalled_port"`
	// ImpairedLinks has the links that events took down, slowed or made lossy before the run ended.
	ImpairedLinks []ImpairedLink `json:"impaired_links,omitempty"`
	// Deadlock names the blocked tasks or the fabric's cycle of ports. It is "" unless the run deadlocked.
	Deadlock string `json:"deadlock,omitempty"`
	// Undelivered names the messages that can never arrive and says why, or is "".
	Undelivered string `json:"undelivered,omitempty"`
	// Fault says how the program of the external switches failed, or is "".
	Fault string `json:"fault,omitempty"`
	// External describes the switches that an outside program simulated. It is nil if there were none.
	External *netmodel.External `json:"external,omitempty"`

	// Fabric describes the simulated network. It is left out of the JSON, since run.json has it.
	Fabric netmodel.Description `json:"-"`
	// Warmup is the run's replay.warmup. It is left out of the JSON, since run.json has it.
	Warmup unit.Time `json:"-"`
}

// HasRepeats reports whether a background job was repeated. Such a job delivers payload until the run stops, which is
// just after the makespan.
func (r *Report) HasRepeats() bool {
	return slices.ContainsFunc(r.Jobs, func(j Job) bool { return j.Passes > 0 })
}

// A Job describes one job over the whole run, including the warm-up. Its times are in picoseconds.
type Job struct {
	// Job is the job's number, from 0.
	Job int `json:"job"`
	// Trace is the path of the job's trace, or "-" for standard input.
	Trace string `json:"trace"`
	// Tasks counts the trace's tasks (ranks).
	Tasks int `json:"tasks"`
	// Hosts counts the hosts that its tasks ran on. It is 0 in a folder from the first release.
	Hosts int `json:"hosts"`
	// InOneDomain means that those are several hosts of one scale-up domain, so that the job does not use the fabric.
	InOneDomain bool `json:"in_one_domain,omitempty"`
	// Start is when the job's tasks started.
	Start unit.Time `json:"start_ps"`
	// Finish is when the job's last task had ended and its last message had arrived. It is nil if the job
	// did not finish.
	Finish *unit.Time `json:"finish_ps"`
	// WaitShare is the fraction of the tasks' total time that they spent waiting instead of computing.
	WaitShare float64 `json:"wait_share"`
	// Protocol says which library the job ran under. It is zero in a folder from before jobs had libraries.
	replay.Protocol
	// Recorded describes the real run that was traced. It is zero if the trace says nothing about that run.
	replay.Recorded
	// Repeats says how a background job was repeated. Such a job has no Finish.
	replay.Repeats
	// Predicted is the time from Start to Finish, for comparison with RecordedTime. It is nil unless the trace has a
	// recorded time, the job finished, and its computation was not scaled.
	Predicted *unit.Time `json:"predicted_ps"`
	// PredictedMPI is the tasks' mean waiting time, for comparison with RecordedMPI. It is nil if Predicted is.
	PredictedMPI *unit.Time `json:"predicted_mpi_ps"`
	// Ideal is the time from Start to Finish on an ideal network, in which messages take no time and cost their hosts
	// nothing. It is nil unless the job is an application and finished.
	Ideal *unit.Time `json:"ideal_ps"`
	// Paced means that the trace issues its messages at fixed times, as a workload with a given load does.
	Paced bool `json:"paced"`
	// Efficiency is nil if Ideal is, if the job is Paced, or if its tasks did not compute.
	Efficiency *Efficiency `json:"efficiency"`
	// Steps has each step of an application under NCCL, or if that did not finish, those that had ended.
	Steps []Step `json:"steps,omitempty"`
	// Collectives has the bus bandwidth of each kind of collective of a job under NCCL, over all its steps.
	Collectives []Collectives `json:"collectives,omitempty"`
}

// A Delay describes the messages that finished in the measured window. Each share is a fraction of the sum of their
// durations. IdealShare, SourceWaitShare, NetworkWaitShare and RecoveryShare add up to 1.
type Delay struct {
	// Duration is the time from a message's issue to its finish (FCT), in picoseconds.
	Duration Distribution `json:"duration_ps"`
	// Slowdown is a message's duration, less any wait for a late receiver, divided by its ideal duration.
	Slowdown Distribution `json:"slowdown"`
	// IdealShare is the share that the messages would have taken alone in the fabric.
	IdealShare float64 `json:"ideal_share"`
	// SourceWaitShare is the share spent waiting at the senders.
	SourceWaitShare float64 `json:"source_wait_share"`
	// NetworkWaitShare is the share spent queuing in switches.
	NetworkWaitShare float64 `json:"network_wait_share"`
	// RecoveryShare is the share spent recovering from packet loss.
	RecoveryShare float64 `json:"recovery_share"`
	// SlotWaitShare is the part of SourceWaitShare spent waiting for a slot under throttling.
	SlotWaitShare float64 `json:"slot_wait_share"`
	// ReceiverWaitShare is the part of SourceWaitShare spent waiting for receives to be posted.
	ReceiverWaitShare float64 `json:"receiver_wait_share"`
	// HostWaitShare is the part of SourceWaitShare spent waiting for a busy core, memory or bus.
	HostWaitShare float64 `json:"host_wait_share"`
	// CostShare is the part of IdealShare that the hosts' costs take.
	CostShare float64 `json:"cost_share"`
}

// A Distribution describes many values, in the unit of the field that holds it. The percentiles come from a histogram,
// and may be up to 0.1% high. All fields are 0 if there were no values.
type Distribution struct {
	Mean float64 `json:"mean"` // the arithmetic mean
	P50  float64 `json:"p50"`  // the median
	P90  float64 `json:"p90"`  // the 90th percentile
	P99  float64 `json:"p99"`  // the 99th percentile
	P999 float64 `json:"p999"` // the 99.9th percentile
	Max  float64 `json:"max"`  // the largest value, which is exact
}

// A Port is the busiest or the most stalled output port of a run.
type Port struct {
	// Port is the port's number in the ports table.
	Port int `json:"port"`
	// From names the node that the port belongs to.
	From string `json:"from_node"`
	// To names the node at the other end of the link.
	To string `json:"to_node"`
	// Share is the fraction of the measured window that the busiest port spent sending, or that the most
	// stalled port spent stalled.
	Share float64 `json:"share"`
}

// A MessageTime adds up the durations of the messages that finished in the measured window, and divides the sum by
// cause. All times are in picoseconds.
type MessageTime struct {
	// Messages counts the messages.
	Messages int64 `json:"messages"`
	// Total is the sum of their durations: Transfer + SourceWait + NetworkWait + Recovery.
	Total float64 `json:"total_ps"`
	// Transfer is the time that the messages would have taken alone in the fabric.
	Transfer float64 `json:"transfer_ps"`
	// SourceWait is the time spent waiting at the senders, including backpressure from the fabric.
	SourceWait float64 `json:"source_wait_ps"`
	// NetworkWait is the time spent queuing in switches.
	NetworkWait float64 `json:"network_wait_ps"`
	// Recovery is the time spent recovering from packet loss.
	Recovery float64 `json:"recovery_ps"`
	// SlotWait is the part of SourceWait spent waiting for a slot under throttling.
	SlotWait float64 `json:"slot_wait_ps"`
	// ReceiverWait is the part of SourceWait spent waiting for receives to be posted.
	ReceiverWait float64 `json:"receiver_wait_ps"`
	// HostWait is the part of SourceWait spent waiting for a busy core, memory or bus.
	HostWait float64 `json:"host_wait_ps"`
	// Cost is the part of Transfer that the hosts' costs take.
	Cost float64 `json:"cost_ps"`
}

// InHosts returns the picoseconds that the hosts' costs took, including the waits for busy hosts.
func (t *MessageTime) InHosts() float64 { return t.Cost + t.HostWait }

// AtSource returns the picoseconds of SourceWait that were spent neither on late receivers nor on busy hosts.
func (t *MessageTime) AtSource() float64 { return max(t.SourceWait-t.ReceiverWait-t.HostWait, 0) }

// String returns the report as vef-replay prints it.
func (r *Report) String() string {
	var text strings.Builder
	line := func(label, format string, args ...any) { text.WriteString(words.Labelled(label, format, args...)) }
	line("status", "%s", r.Status)
	line("fabric", "%s, %s, %s, %s links", r.Fabric.Kind,
		wording.Count(r.Fabric.Hosts, "host", "hosts"), wording.Count(r.Fabric.Switches, "switch", "switches"),
		r.Fabric.Rates())
	line("cabling", "%s", r.Fabric.Cabling())
	if r.Fabric.Servers != nil {
		line("servers", "%s", r.Fabric.Servers)
	}
	label := "regions"
	for _, region := range r.Fabric.RegionLines() {
		line(label, "%s", region)
		label = ""
	}
	if r.External != nil {
		line("external", "%s", r.External)
	}
	if r.Fabric.MappedShare != nil {
		line("voqsw", "%s", r.Fabric.Mapping())
	}
	if r.Status == replay.Complete {
		line("makespan", "%s", r.Makespan.Rounded())
	} else {
		unfinished := wording.Count(r.Unfinished, "message", "messages")
		line("stopped at", "%s, with %s on the way", r.Makespan.Rounded(), unfinished)
	}
	for _, job := range r.Jobs {
		end := "unfinished"
		if job.Finish != nil {
			end = "done at " + job.Finish.Rounded()
		} else if job.Passes > 0 {
			end = "in the background until the end (" + wording.Count(job.Passes, "pass", "passes") + ")"
		}
		library := ""
		if job.Library == "none" {
			library = " as bare flows"
		} else if job.Library != "" {
			library = " under " + job.Library
		}
		line("job "+strconv.Itoa(job.Job), "%s: %s%s, %s, waiting %s of the time", words.FileName(job.Trace),
			wording.Count(job.Tasks, "task", "tasks"), library, end, words.Percent(job.WaitShare))
		text.WriteString(job.againstRecorded() + job.againstIdeal() + job.stepsText())
	}
	if r.Warmup > 0 {
		line("measured", "%s after a warm-up of %s", r.Measured.Rounded(), r.Warmup.Rounded())
	}
	messages, packets := wording.Count(r.Messages, "message", "messages"), wording.Count(r.Packets, "packet", "packets")
	line("traffic", "%s, %s in %s", messages, r.Bytes.Rounded(), packets)
	if d := r.Delay; d != nil {
		line("message time", "%s", d.Duration.Format(words.Duration))
		line("slowdown", "%s", d.Slowdown.Format(words.Factor))
		line("time went to", "%s", d.parts())
		if d.SlotWaitShare > 0 {
			line("throttling", "%s of that time was waiting at the source for a slot", words.Percent(d.SlotWaitShare))
		}
	}
	if r.Fabric.Sleeps {
		line("link energy", "%s, %s of what the links would take without sleeping",
			words.Joules(r.Energy), words.Percent(r.RelativeEnergy))
	}
	text.WriteString(r.linkEventLines())
	if incidents := r.incidents(); len(incidents) > 0 {
		line(r.incidentsLabel(), "%s", strings.Join(incidents, ", "))
	}
	if p := r.BusiestPort; p != nil {
		line("busiest port", "%s, sending %s of the time", words.Port(p.Port, p.From, p.To), words.Percent(p.Share))
	}
	if p := r.MostStalledPort; p != nil {
		line("most stalled", "%s, held back by the next switch %s of the time",
			words.Port(p.Port, p.From, p.To), words.Percent(p.Share))
	}
	for _, note := range r.notes() {
		text.WriteString(words.Note(note))
	}
	return text.String()
}

// shareWithout returns share minus parts, or 0 if only a rounding error is left.
func shareWithout(share, parts float64) float64 {
	if share-parts < 1e-12 {
		return 0
	}
	return share - parts
}

// parts says what the messages' time went to. It lists the hosts' costs and the wait for late receivers separately, and
// takes them out of the shares that contain them.
func (d *Delay) parts() string {
	parts := []string{words.Percent(shareWithout(d.IdealShare, d.CostShare)) + " bare transfer"}
	if d.CostShare > 0 {
		parts = append(parts, words.Percent(d.CostShare+d.HostWaitShare)+" host costs")
	}
	if d.ReceiverWaitShare > 0 {
		parts = append(parts, words.Percent(d.ReceiverWaitShare)+" waiting for late receivers")
	}
	atSource := shareWithout(d.SourceWaitShare, d.ReceiverWaitShare+d.HostWaitShare)
	parts = append(parts, words.Percent(atSource)+" waiting at the source",
		words.Percent(d.NetworkWaitShare)+" waiting in the network")
	if d.RecoveryShare > 0 {
		parts = append(parts, words.Percent(d.RecoveryShare)+" recovering from loss")
	}
	return strings.Join(parts, ", ")
}

// incidents lists the counts of pauses, ECN marks, drops and the like that are not zero.
func (r *Report) incidents() (list []string) {
	for _, c := range []struct {
		n    int64
		noun string
	}{
		{r.Pauses, "pause"}, {r.Marks, "mark"}, {r.Isolations, "isolation"},
		{r.Drops, "drop"}, {r.Retransmits, "retransmit"}, {r.Timeouts, "timeout"},
	} {
		if c.n > 0 {
			list = append(list, wording.Count(c.n, c.noun, c.noun+"s"))
		}
	}
	return list
}

// Format returns a phrase with the median, the 99th percentile and the maximum, each formatted by value.
func (d Distribution) Format(value func(float64) string) string {
	return fmt.Sprintf("median %s, 99th percentile %s, max %s", value(d.P50), value(d.P99), value(d.Max))
}
