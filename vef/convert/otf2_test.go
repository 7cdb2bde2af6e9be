package convert_test

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vefkit/vefkit/vef/convert"
)

// An otf2 writes archives. Rank r is location 10+r, and a tick is a nanosecond.
// Communicator 0 is the world, with window 0, and 1 has its ranks in reverse.
// Group 10+r holds rank r alone.
type otf2 struct {
	creator     string
	big         bool
	locals      map[int]string // definitions, by rank
	thread      string         // the events of a second thread of rank 0
	definitions string         // further global ones

	regions []string // those that the events enter, by id
}

const otf2Chunk = 128

var (
	otf2Entered = regexp.MustCompile(`enter ([A-Za-z]\w*)`)
	otf2Types   = map[string]byte{
		"flush": 10, "measure": 11, "enter": 12, "leave": 13, "send": 14, "isend": 15, "sent": 16, "post": 17,
		"recv": 18, "irecv": 19,
		"cancelled": 21, "collective": 23, "fence": 38, "sync": 39, "lock": 40, "unlock": 43,
		"put": 46, "get": 47, "done": 49, "start": 85, "end": 86, "future": 200,
	}
)

func (o otf2) fixed(n uint64, width int) []byte {
	b := binary.LittleEndian.AppendUint64(nil, n)[:width]
	if o.big {
		slices.Reverse(b)
	}
	return b
}

// file encodes records such as "14 1 0 7 8|5@100": a type and its fields, which
// are compressed numbers, or else b3 for a byte, w3 for a word, 'text or a region's
// name. @100 is a timestamp, and NAME{ ... } stands for entering and leaving.
func (o otf2) file(records string, events bool) string {
	header := append([]byte{3, map[bool]byte{false: 0x42, true: 0x23}[o.big]}, make([]byte, 16)...)
	out := slices.Clone(header)
	add := func(record []byte) {
		if used := len(out) % otf2Chunk; used+len(record) >= otf2Chunk {
			out = append(append(out, make([]byte, otf2Chunk-used)...), header...)
		}
		out = append(out, record...)
	}
	for record := range strings.SplitSeq(records, "|") {
		words := strings.Fields(record)
		if len(words) == 0 {
			continue
		}
		var payload []byte
		for _, word := range words[1:] {
			n, _ := strconv.ParseInt(strings.TrimLeft(word, "bw"), 10, 64)
			if i := slices.Index(o.regions, word); i >= 0 {
				n, word = int64(i), "region"
			}
			switch word[0] {
			case 'b':
				payload = append(payload, byte(n))
			case 'w':
				payload = append(payload, o.fixed(uint64(n), 8)...)
			case '\'':
				payload = append(append(payload, word[1:]...), 0)
			default:
				width := 8
				if 0 <= n && n < 1<<32 {
					width = 4
				}
				payload = append(append(payload, byte(width)), o.fixed(uint64(n), width)...)
			}
		}
		number, _ := strconv.Atoi(strings.TrimPrefix(words[0], "@"))
		switch kind := max(otf2Types[words[0]], byte(number)); {
		case words[0][0] == '@':
			add(append([]byte{5}, o.fixed(uint64(number), 8)...))
		case events && slices.Contains([]byte{12, 13, 16, 17, 21}, kind):
			add(append([]byte{kind}, payload...))
		default:
			add(append([]byte{kind, byte(len(payload))}, payload...))
		}
	}
	add([]byte{2, 1})
	return string(out)
}

func (o otf2) archive(ranks ...string) files {
	var locations, world, reversed string
	definitions := "5 1000000000 0 0|14 99 0 b1 0 0|22 0 0 1 0|22 1 0 2 0|24 0 0 0|" + o.definitions
	o.regions = []string{"Working"}
	for _, m := range otf2Entered.FindAllStringSubmatch(strings.Join(ranks, "|")+o.thread, -1) {
		if !slices.Contains(o.regions, m[1]) {
			o.regions = append(o.regions, m[1])
		}
	}
	f := files{"t/99.evt": o.file(o.thread, true)}
	for r, events := range ranks {
		locations, world, reversed = fmt.Sprint(locations, " ", 10+r), fmt.Sprint(world, " ", r), fmt.Sprint(" ", r, reversed)
		definitions += fmt.Sprintf("|14 %d 0 b1 0 %d|18 %[1]d 0 b4 1 %[2]d", 10+r, r)
		f[fmt.Sprintf("t/%d.evt", 10+r)], f[fmt.Sprintf("t/%d.def", 10+r)] = o.file("@0|future 1 2|"+events, true), o.file(o.locals[r], false)
	}
	for id, name := range o.regions {
		definitions += fmt.Sprintf("|15 %d %[1]d|10 %[1]d '%s", id, name)
	}
	definitions += fmt.Sprintf("|18 1 0 b6 %d%s|18 1 0 b0 %[1]d%[3]s b5 b4 0|18 2 0 b4 %[1]d%[4]s", len(ranks), locations, world, reversed)
	f["t.def"] = o.file(definitions, false)
	f["t.otf2"] = f["t.def"][:2] + "OTF2\x00\x03\x02\x03\x00\x02" + strings.Repeat(string(o.fixed(otf2Chunk, 8)), 2) + "\x01\x01" +
		strings.Repeat("\x00", 17) + o.creator + "\x00\x00"
	return f
}

// call puts events inside a region.
func call(name, events string) string {
	return fmt.Sprintf("enter MPI_%s|%s|leave MPI_%[1]s|", name, events)
}

var (
	scoreP  = otf2{creator: "Score-P 8"}
	ezTrace = otf2{}
)

var otf2Scenarios = []scenario{{
	name: "time in MPI, before Init, in a flush and with measurement off is no computation",
	files: scoreP.archive("@50|"+call("Init", "@900")+"@1000|"+call("Send", "send 1 0 0 5|@5000")+"@5010|flush w6010|@6020|measure b2|@9000|measure b1|@9003|"+
		call("Finalize", "@9500")+"@9900|future", "recv 0 0 0 5"),
	ends: "123 305", warning: "measurement was switched off",
}, {
	name: "big-endian, with mapped communicators and a clock that runs fast",
	files: otf2{creator: "Score-P 8", big: true, locals: map[int]string{0: "5 b6 1 b1 7 1|6 w0 0 w0|6 w1000 -500 w0|6 w2000 -500 w0"}}.archive(
		"@400|send 0 7 3 5|@3000|send 1 0 3 6", "recv 0 0 3 6|recv 1 1 3 5|send 0 0 0 1"),
	messages: "0>1:5@200 0>1:6@2500 1>0:1@2706", warning: "no rank receives",
}, {
	name: "receives match in the order of posting, and a cancelled send is nobody's",
	files: scoreP.archive("isend 1 0 0 1 4|cancelled 4|send 1 0 0 2|@900|send 1 0 0 3",
		"post 8|cancelled 8|post 7|post 8|irecv 0 0 0 2 7|@10|send 1 0 0 9|irecv 0 0 0 3 8|recv 1 0 0 9"),
	ends: "900 1103",
}, {
	name:     "Score-P counts a block for every rank",
	files:    scoreP.archive("collective b11 0 -1 16 16|collective b1 1 0 0 30|collective b14 0 -1 8 4", "collective b11 0 -1 16 16|collective b1 1 0 60 30|collective b14 0 -1 4 8"),
	messages: "0>1:8@0 1>0:8@0 1>0:30@208 0>1:4@438", warning: "MPI_IN_PLACE",
}, {
	name:  "a non-blocking collective starts where its request does",
	files: scoreP.archive("start 1|@150|end b11 0 -1 16 16 1", "start 1|@700|end b11 0 -1 16 16 1"),
	ends:  "208 700", counts: "iallreduce:2", warning: "MPI_IN_PLACE",
}, {
	name:     "exclusive locks take turns",
	files:    scoreP.archive("lock 0 2 0 b0|put 0 2 50 1|unlock 0 2 0", "@1|lock 0 2 0 b0|get 0 2 60 1|done 0 1|unlock 0 2 0", ""),
	messages: "0>2:0@0 1>2:0@1 2>0:0@201 0>2:50@402 2>0:0@652 0>2:0@853 2>1:0@1054 1>2:0@1255 2>1:60@1456 1>2:0@1716",
}, {
	name: "a put waits for its target's post, and the target for the origin's completion",
	files: scoreP.archive(call("Win_start", "sync 1 0 11")+call("Put", "put 0 1 50 1")+call("Win_complete", "sync 1 0 11"),
		"@1000|"+call("Win_post", "sync 1 0 10")+call("Win_wait", "sync 1 0 10")),
	ends: "1652 1853", messages: "1>0:0@1000 0>1:50@1201 1>0:0@1451 0>1:0@1652",
}, {
	name:     "threads are merged by time",
	files:    otf2{creator: "Score-P 8", thread: "@5|send 1 0 0 2"}.archive("send 1 0 0 1|@9|send 1 0 0 3", "recv 0 0 0 1|recv 0 0 0 2|recv 0 0 0 3"),
	messages: "0>1:1@0 0>1:2@5 0>1:3@9", warning: "several threads",
}, {
	name: "EZTrace's receives end at the waits that follow its waitall for sends",
	files: ezTrace.archive("post 1|isend 0 1 9 5 2|"+call("Waitall", "")+"@100|"+call("Wait", "")+"@107|future",
		"@500|send 0 0 4 8|send 4294967294 0 0 1|recv 4294967294 0 0 1|"+call("Sendrecv", "")),
	ends: "715 500", counts: "MPI_Sendrecv:1", warning: "inferred from the sends: 1",
}, {
	name: "and those from no peer take no message of the next step",
	files: ezTrace.archive(strings.Repeat("post 1|post 2|isend 4294967294 0 0 1 3|"+call("Waitall", "")+"send 1 0 0 1|", 2),
		"send 0 0 0 1|@5000|send 0 0 0 1|recv 0 0 0 1|recv 0 0 0 1"),
	messages: "1>0:1@0 0>1:1@201 1>0:1@5000 0>1:1@5201", warning: "from MPI_PROC_NULL, since their rank is sent fewer messages: 2",
}, {
	name: "nor one that a rank which computes less has sent for it",
	files: ezTrace.archive(strings.Repeat("post 1|"+call("Wait", "")+"send 1 0 0 1|", 2), "@9000|send 0 0 0 10|recv 0 0 0 1|recv 0 0 0 1",
		"recv 3 0 0 1|send 0 0 0 20", "send 2 0 0 1"),
	messages: "3>2:1@0 2>0:20@201 1>0:10@9000 0>1:1@9210 0>1:1@9210", warning: "inferred",
}, {
	name: "nor one of the next phase, from a rank that had nothing to wait for",
	files: ezTrace.archive(strings.Repeat("post 1|"+call("Waitall", "")+"send 1 0 0 1|", 2),
		"recv 3 0 0 1|send 0 0 0 10|recv 0 0 0 1|recv 0 0 0 1", call("Waitall", "")+"send 0 0 0 20", "@5000|send 1 0 0 1"),
	messages: "2>0:20@0 3>1:1@5000 1>0:10@5201 0>1:1@5411 0>1:1@5411", warning: "inferred",
}, {
	name: "EZTrace logs plain sizes, and ends a collective again in any wait for its old request",
	files: ezTrace.archive(call("Allreduce", "collective b11 0 -1 16 16")+call("Iallreduce", "")+call("Wait", "collective b11 0 -1 16 16"),
		call("Allreduce", "collective b11 0 -1 16 16")+call("Iallreduce", "")),
	messages: "0>1:16@0 1>0:16@0", counts: "MPI_Iallreduce:2", warning: "MPI_Iallreduce",
}}

func TestOTF2(t *testing.T) { checkAll(t, otf2Scenarios) }

// The calls are drawn in an order in which they can all happen, so no replay may
// deadlock, with or without annotations, and no byte may be lost.
func TestRandomOneSidedPrograms(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const ranks = 4
		var (
			events   [ranks]string
			unwaited [ranks][]string
			want     int64
		)
		for step := range rapid.IntRange(1, 30).Draw(rt, "steps") {
			a, b, bytes := rapid.IntRange(0, ranks-1).Draw(rt, "origin"), rapid.IntRange(0, ranks-1).Draw(rt, "target"), 1+step
			add := func(rank int, format string, args ...any) { events[rank] += fmt.Sprintf(format, args...) + "|" }
			add(a, "@%d", 1000*step)
			switch kind := rapid.IntRange(0, 6).Draw(rt, "kind"); kind {
			case 0:
				add(a, "get 0 %d %d %d", b, bytes, step)
			case 1:
				add(a, "lock 0 %d 0 b0|put 0 %[1]d %d %d|unlock 0 %[1]d 0", b, bytes, step)
			case 2:
				add(a, "send %d 0 0 %d", b, bytes)
				add(b, "recv %d 0 0 %d", a, bytes)
			case 3:
				add(b, "%s", call("Win_post", fmt.Sprint("sync 1 0 ", 10+a)))
				add(a, "%[1]sput 0 %[2]d %[3]d %[4]d|%[5]s", call("Win_start", fmt.Sprint("sync 1 0 ", 10+b)), b, bytes, step, call("Win_complete", fmt.Sprint("sync 1 0 ", 10+b)))
				add(b, "%s", call("Win_wait", fmt.Sprint("sync 1 0 ", 10+a)))
			case 4, 5:
				end, messages := fmt.Sprint("end b1 0 2 0 ", bytes, " ", step), ranks-1 // a broadcast
				if kind == 5 {
					// The total must not fit a call in place.
					bytes = 4 * (3*step + 1)
					end, messages = fmt.Sprint("end b16 0 -1 0 ", bytes*ranks, " ", step), ranks*(ranks-1) // a reduce-scatter
				}
				for r := range ranks {
					add(r, "start %d", step)
					unwaited[r] = append(unwaited[r], end)
				}
				bytes *= messages
			case 6:
				add(a, "%s", strings.Join(unwaited[a], "|"))
				for r := range ranks {
					add(r, "fence b0 3 0 -1 0 0")
				}
				unwaited[a], bytes = nil, 0
			}
			want += int64(bytes)
		}
		for r := range ranks {
			events[r] += strings.Join(unwaited[r], "|")
		}
		r := must(scoreP.archive(events[:]...).convert(t, convert.Options{}))
		_, messages := r.play(t)
		for _, m := range messages {
			want -= int64(m.Bytes)
		}
		if want != 0 || len(r.Warnings) > 0 {
			rt.Fatalf("%d bytes are missing, with warnings %q: %q", want, r.Warnings, events)
		}
	})
}

func TestOTF2Refusals(t *testing.T) {
	changed := func(path string, change func(string) string) files {
		f := scoreP.archive("send 1 0 0 1", "recv 0 0 0 1")
		f[path] = change(f[path])
		if f[path] == "" {
			delete(f, path)
		}
		return f
	}
	checkRefused(t, "", map[string]files{
		"in/t/10.evt: offset 39: rank 5 is not among the 1": scoreP.archive("send 5 0 0 1"),
		"rank 0 uses communicator 9":                        scoreP.archive("send 0 9 0 1"),
		"a record of type 14 lacks a field":                 scoreP.archive("send 0 0"),
		"in/t lacks 11.evt, the events of rank 1":           changed("t/11.evt", func(string) string { return "" }),
		"in/t.def is missing":                               changed("t.def", func(string) string { return "" }),
		"SIONlib":                                           changed("t.otf2", func(s string) string { return s[:28] + "\x02" + s[29:] }),
	})
}

func TestOTF2FilesThatAreCutAreRefused(t *testing.T) {
	whole := otf2Scenarios[0].files
	for _, path := range []string{"t.def", "t/10.evt", "t/10.def"} {
		content := whole[path]
		for length := range len(content) - 1 {
			whole[path] = content[:length]
			if _, err := whole.convert(t, convert.Options{}); err == nil || !strings.HasPrefix(err.Error(), "in/"+path+": offset ") {
				t.Errorf("%s cut to %d bytes: %v", path, length, err)
			}
		}
		whole[path] = content
	}
}

func FuzzOTF2(f *testing.F) {
	for _, s := range slices.Concat(otf2Scenarios, otf2GapScenarios) {
		f.Add(s.files["t.otf2"], s.files["t.def"], s.files["t/10.def"], s.files["t/10.evt"], s.files["t/11.evt"])
	}
	marked := scoreP.archive(in("A", call("Init", "@5")+in("B", "@9|"+in("A", sendOne))+"@12"), in("B", receiveOne))
	f.Add(marked["t.otf2"], marked["t.def"], marked["t/10.def"], marked["t/10.evt"], marked["t/11.evt"])
	f.Fuzz(func(t *testing.T, anchor, definitions, local, first, second string) {
		checkAny(t, files{"t.otf2": anchor, "t.def": definitions, "t/10.def": local, "t/10.evt": first, "t/11.evt": second, "t/12.evt": second}, convert.Options{})
	})
}
