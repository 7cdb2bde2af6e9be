package vef

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

// Annotations say what VEF3 cannot, in comment lines after the last record.
const (
	annotationMark = "#@"
	// annotationVersion rises whenever an annotation is added, so that an older reader asks for an upgrade. Version 1
	// has only labels, agents and chains.
	annotationVersion = 2

	openingLayout = "#@ annotations <version>"
	libraryLayout = "#@ library <mpi, gasnet, nccl or none>"
	agentLayout   = "#@ agent <task> <the task it lives with>"
	chainsLayout  = "#@ chains <agent> <chain> <chain> ..."
	closingLayout = "#@ end"
)

// annotations is the loader's state while it reads annotation lines.
type annotations struct {
	opened, closed bool                 // the opening line, and the closing line, has been read
	agents         map[int]*agentLoader // by task
	names          map[string]string    // interns the component names of labels
	calls          paged[callsLoader]   // by task, in an MPI trace
	tree           regionTree
	marks          marksLoader
	blocks         blocksLoader
	recording      recordingLoader
	endpointLine   int64 // the last line that names an endpoint
}

// An agentLoader collects the annotations of one agent.
type agentLoader struct {
	line   int64 // of the annotation that declares the agent
	owner  int
	chains spool.Stream // the chain of each record, if they are listed
	listed int64        // how many chain numbers that stream holds
}

// A labelLine is a label with the line that it came from, for errors.
type labelLine struct {
	LabelRange
	line int64
}

// annotate parses the reader's current line as an annotation. The reader's fields start after annotationMark.
func (l *loader) annotate() error {
	f, layout := &l.reader.fields, closingLayout
	switch keyword := strings.ToLower(string(f.word("keyword"))); {
	case l.notes.closed:
		return l.reader.errorf("an annotation follows %s: move it before that line", closingLayout)
	case l.notes.opened == (keyword == "annotations"):
		return l.reader.errorf("the annotations must start with one line %s", openingLayout)
	case keyword == "annotations":
		layout, l.notes.opened = openingLayout, true
		if version := f.number("version", maxID); f.fault == "" && (version < 1 || version > annotationVersion) {
			return l.reader.errorf("the annotations have version %d, and this vefkit reads 1 to %d: upgrade it",
				version, annotationVersion)
		}
	case keyword == "library":
		layout = libraryLayout
		l.readLibrary(f)
	case keyword == "recorded":
		layout = recordedLayout
		l.readRecorded(f)
	case keyword == "nodes":
		layout = nodesLayout
		l.readNodes(f)
	case keyword == "endpoints":
		layout = endpointsLayout
		l.readEndpoints(f)
	case keyword == "endpoint":
		layout = endpointLayout
		l.readEndpoint(f)
	case keyword == "window":
		layout = windowLayout
		l.readWindow(f)
	case keyword == "starts":
		layout = startsLayout
		l.readStarts(f)
	case keyword == "calls":
		layout = callsLayout
		l.readCalls(f)
	case keyword == "region":
		layout = regionLayout
		l.readRegion(f)
	case keyword == "marks":
		layout = marksLayout
		if err := l.readMarks(f); err != nil {
			return err
		}
	case keyword == ReduceScatter.String():
		layout = blocksLayout
		l.readBlocks(f, ReduceScatter)
	case keyword == Alltoallv.String():
		layout = blocksLayout
		l.readBlocks(f, Alltoallv)
	case keyword == "agent":
		layout = agentLayout
		l.readAgent(f)
	case keyword == "chains":
		layout = chainsLayout
		l.readChains(f)
	case keyword == "label":
		layout = labelLayout
		l.readLabel(f)
	case keyword == "end":
		l.notes.closed = true
	default:
		return l.reader.errorf("%.40q is not an annotation: they are library, recorded, nodes, endpoints, endpoint, "+
			"window, starts, calls, region, marks, reduce_scatter, alltoallv, agent, chains, label and end", keyword)
	}
	return cmp.Or(l.reader.endLine(layout), l.store.Err())
}

func (l *loader) readLibrary(f *fields) {
	library := Library(strings.ToLower(string(f.word("library"))))
	switch {
	case l.library != "":
		f.failf("an earlier line already names the library")
	case library != BareFlows && library != MPI && library != GASNet && library != NCCL:
		f.failf("there is no library %.40q", library)
	case library == MPI:
		l.calls, l.notes.calls = newPaged[spool.Stream](l.header.Tasks), newPaged[callsLoader](l.header.Tasks)
	}
	l.library = library
}

func (l *loader) readLabel(f *fields) {
	r := f.labelRange()
	if _, known := l.notes.names[r.Component]; !known {
		l.notes.names[r.Component] = r.Component
	}
	r.Component = l.notes.names[r.Component]
	l.labels = append(l.labels, labelLine{r, l.reader.line})
}

func (l *loader) readAgent(f *fields) {
	last := int64(l.header.Tasks - 1)
	task, owner := int(f.number("agent", last)), int(f.number("task that it lives with", last))
	if earlier := l.notes.agents[task]; earlier != nil {
		f.failf("line %d already makes task %d an agent", earlier.line, task)
	}
	l.notes.agents[task] = &agentLoader{line: l.reader.line, owner: owner}
}

func (l *loader) readChains(f *fields) {
	task := int(f.number("agent", int64(l.header.Tasks-1)))
	agent := l.notes.agents[task]
	if agent == nil {
		f.failf("no earlier line makes task %d an agent", task)
	}
	for f.fault == "" && f.more() {
		agent.chains.Put(f.number("chain", maxChain))
		agent.chains.EndEntry(&l.store, l.blockBytes)
		agent.listed++
	}
}

// closeAnnotations checks the annotations as a whole after the last line, and gives the trace its agents and its
// sorted labels.
func (l *loader) closeAnnotations() error {
	if l.notes.opened && !l.notes.closed {
		return l.reader.errorf("the annotations lack their last line, %s: the trace is cut short, so copy it again",
			closingLayout)
	}
	if b := &l.notes.blocks; b.rows > 0 {
		return l.errorf(b.line, "%s: add the others", b.unfinished())
	}
	l.annotated = l.notes.opened
	ranks := l.header.Tasks - len(l.notes.agents)
	for _, task := range slices.Sorted(maps.Keys(l.notes.agents)) {
		switch a := l.notes.agents[task]; {
		case task < ranks:
			return l.errorf(a.line, "task %d is an agent, but a later task is not: give agents the highest numbers",
				task)
		case a.owner >= ranks:
			return l.errorf(a.line, "agent %d lives with task %d, which is an agent too: name an ordinary task",
				task, a.owner)
		case a.listed > 0 && a.listed != l.tasks.get(task).records:
			return l.errorf(a.line, "agent %d has %d records, but chains are listed for %d: list one for each",
				task, l.tasks.get(task).records, a.listed)
		default:
			l.agents = append(l.agents, agent{owner: a.owner})
		}
	}
	slices.SortStableFunc(l.labels, func(a, b labelLine) int {
		messagesFirst := cmp.Compare(recordKey(a.Collective, 0), recordKey(b.Collective, 0))
		return cmp.Or(messagesFirst, cmp.Compare(a.First, b.First))
	})
	for i, r := range l.labels {
		if i > 0 && !l.labels[i-1].precedes(r.Collective, r.First) {
			return l.errorf(r.line, "id %d also has the label of line %d: give it one", r.First, l.labels[i-1].line)
		}
	}
	return cmp.Or(l.closeRecording(), l.closeEndpoints(), l.checkCallsListed(), l.closeMarks())
}
