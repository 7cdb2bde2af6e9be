package engine

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// pointersIn lists the fields of a struct that the garbage collector must follow.
func pointersIn(t reflect.Type) (names []string) {
	for field := range t.Fields() {
		part := field.Type
		for part.Kind() == reflect.Array {
			part = part.Elem()
		}
		if part.Kind() == reflect.Struct {
			names = append(names, pointersIn(part)...)
		} else if part.Kind() > reflect.Complex128 {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestPackingKnowsEveryPointer(t *testing.T) {
	entry := reflect.TypeFor[backlogEntry]()
	want := []string{"message", "flow", "out", "next", "nextInFlow", "Attachment"}
	if got := pointersIn(entry); !slices.Equal(got, want) {
		t.Errorf("an entry has the pointers %v, but pushBacklog clears only %v", got, want)
	}
	if entry.Size() > 1024 || entry.Size()%8 != 0 {
		t.Errorf("packed.Queue cannot hold an entry of %d bytes", entry.Size())
	}
}

// Every host sends several messages to each other at once, of one packet and of several, so all queues are long.
func TestPackingChangesNoResult(t *testing.T) {
	const hosts = 9
	var sends []send
	for i := range 5 * hosts * hosts {
		sends = append(sends, send{src: i % hosts, dst: i / hosts % hosts, bytes: unit.Size(i * i % 9000), library: i%4 > 0})
	}
	for _, settings := range []string{
		"", "host.costs=none", "host.costs=none transport.flow=pair", "host.costs=none transport.flow=pair replay.until=6us",
		"replay.until=3us", "transport.recovery=selective", "transport.flow=pair queues.scheme=dbbm",
		"host.costs=none flow.control=none rate.control=dctcp link.error_rate=0.01", "host.costs=none transport.recovery=selective replay.until=6us",
	} {
		runWith := func(whole int) (r *trial, backlogs int) {
			r = newTrial(t, "topology.kind=single-switch topology.hosts=9 "+settings, sends)
			r.net.start(1)
			r.net.shards[0].wholeMessages = whole
			return r.runWith(t, newWindows(r.net)), len(r.net.shards[0].freeBacklogs)
		}
		want, _ := runWith(math.MaxInt32)
		got, backlogs := runWith(2)
		if backlogs == 0 || len(got.Messages) != len(sends) || !want.equals(got) {
			t.Errorf("%q, with %d backlogs:\n%s", settings, backlogs, cmp.Diff(want, got, cmpopts.IgnoreUnexported(trial{})))
		}
	}
}
