//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
	"github.com/vefkit/vefkit/cmd/internal/vefreplay"
)

// In this trace a packet passes alone, and so is in every table. Packet 1 then reaches port 0 of the first leaf at
// 1.1 us, and is due out of port 2 at 1.2 us. Hosts 0 and 1 go on to compete for that port.
func writeFaultTrace(s clitest.Shell) string {
	writeFlows(s, "t", "0,1,100,0", "0,2,40960,1000", "1,3,40960,1010", "3,2,40960,1020")
	return "vef-replay ./t.vef -o ./run --external-switches switch0" +
		sets("topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=2")
}

func TestFaultsNameThePortAndTheTimeAndLeaveTables(t *testing.T) {
	const (
		atOutput  = `at 1200000 ps, on port 2 of switch0 \(the link with switch2\): `
		atInput   = `at \d+ ps, while it had packet \d+ from port \d of switch0 \(the link with host\d\): `
		impatient = "--external-timeout 1s"
	)
	for _, c := range []struct{ model, flags, want string }{
		{"line=send_T_S_P_99", "", atOutput + "it sent packet 99, which it was never given"},
		{"line=send_T_S_P_N/send_T_S_P_N", "", atOutput + "it sent packet 1, which it had sent already"},
		{"line=send_T_S_1_N", "", "at 1200000 ps, on port 1 .*which is routed to port 2 of switch0"},
		{"line=send_T_S_3_N", "", atInput + "it named port 3 of switch 0"},
		{"line=send_T_1_P_N", "", atInput + "it named port 2 of switch 1"},
		{"line=send_T-1_S_P_N", "", "at 1199999 ps, on port 2 .*before the window, which runs from 1200000 to before 1300000"},
		{"line=send_1300000_S_P_N", "", "at 1300000 ps, on port 2 .*outside the window"},
		{"line=credit_1200001_S_0_0_1/send_T_S_P_N", "", atOutput + ".*in order of time"},
		{"line=send_T_S_P_N/credit_T_S_0_1_5", "", "on port 0 .*credits for lane 1, but only"},
		{"line=send_T_S_P_N/credit_T_S_0_0_0", "", "on port 0 .*returned 0 bytes"},
		{"line=send_T_S_P", "", atInput + `it wrote "send 1200000 0 2", but the form is`},
		{"line=granted_port_2", "", atInput + `it wrote "granted port 2" .*\$display`},
		{"latency=0 line=send_T_S_P_2", "", "at 1100000 ps, on port 2 .*it sent packet 2, which arrives only at 1110000 ps"},
		{"fault=hasty latency=50000", "", "on port 1 .*49999 ps after it arrived, which is under the declared latency of 50000"},
		{"fault=underrun", "link.rates=100Gbps,400Gbps", atOutput + ".*can leave from 1447320 ps on"},
		{"fault=overlap", "", "at 1210000 ps, on port 2 .*on the link until 1529760 ps"},
		{"fault=overdraw", "switch.buffer=4200", "on port 2 .*has 4122 bytes, but lane 0 has credits for only 78"},
		{"extra=1", "", "on port 0 .*returned 127 bytes of credits for lane 0, but owed only 126"},
		{"fault=leak", "", `on port 0 .*has not returned 41346 bytes of credits for lane 0`},
		{"fault=lose", "", "on port 2 .*has lost or overtaken packet 1, which came before it from port 0 at 1100000 ps"},
		{"fault=lose victim=19", "", `at \d+ ps, on port 0 .*lost or kept packet 19, .* it is idle, but port 2 has been free`},
		{"fault=hoard victim=19", "", `at \d+ ps, on port 0 .*lost or kept packet 19, .* it is busy, but port 2 has been free`},
		{"fault=standstill", "", atInput + `it answered next \d+, but must name a time from`},
		{"fault=flood", "", "on port 0 .*but owed only 0"},
		{"fault=endless-line", "", atInput + "it wrote a line of over 4096 bytes"},
		{"fault=crash", "", atInput + `it has ended \(exit status 7\), and its standard error ends with:\n    line 991\n(?s:.*)assertion  \[31mfailed`},
		{"fault=close", "", atInput + "it has closed its standard output"},
		{"fault=silence", impatient, atInput + "it has written no line for 1s"},
		{"fault=final-check", "", `after the run's end at \d+ ps: it has ended \(exit status 9\)`},
		{"fault=farewell", "", `after the run's end at \d+ ps: it wrote "- top.sv`},
		{"fault=linger", impatient, `after the run's end at \d+ ps: it has not exited for 1s`},
	} {
		t.Run(c.model, func(t *testing.T) {
			s := clitest.New(t)
			stdout, stderr, status := s.Run(writeFaultTrace(s) + sets(c.flags) + modelFlags("victim=1 "+c.model))
			_, fault, _ := strings.Cut(stderr, "vef-replay: the external program failed ")
			if status != 3 || !strings.Contains(stdout, "external-fault") || !regexp.MustCompile(c.want).MatchString(fault) {
				t.Fatalf("status %d\n%s%s", status, stdout, stderr)
			}
			firstLine, _, _ := strings.Cut(fault, "\n")
			if len(messagesOf(s, "run")) == 0 || !strings.Contains(s.OK("vef-analyze explain ./run"), firstLine) {
				t.Error("the run's folder lacks its messages or its fault")
			}
		})
	}
}

func TestEveryReaderOpensAFaultedRun(t *testing.T) {
	s := clitest.New(t)
	_, _, status := s.Run("vef-replay $LULESH -o ./run --set output.tables=all,packets" + modelFlags("fault=crash victim=700"))
	finished := 0
	for _, m := range messagesOf(s, "run") {
		if m.Finish >= 0 {
			finished++
		}
	}
	if status != 3 || finished < 690 || finished > 710 { // each of LULESH's messages is one packet
		t.Errorf("status %d, with %d messages finished", status, finished)
	}
	for _, script := range []string{
		"vef-analyze summary ./run", "vef-analyze explain ./run --json", "vef-analyze report ./run -o ./page.html; cat ./page.html",
	} {
		if text := s.OK(script); !strings.Contains(text, "external-fault") || !strings.Contains(text, "exit status 7") {
			t.Errorf("%s lacks the status or the fault:\n%.2000s", script, text)
		}
	}
	if text := s.OK("vef-replay $LULESH -o ./whole; vef-analyze compare ./whole ./run"); !strings.Contains(text, "external-fault") {
		t.Errorf("the comparison lacks the status:\n%s", text)
	}
}

func TestFaultsBeforeTheFirstWindow(t *testing.T) {
	s := clitest.New(t)
	for _, c := range []struct{ flags, want string }{
		{modelFlags("vefkit-switch=2"), `it wrote "vefkit-switch 2", but this vefkit speaks "vefkit-switch 1"`},
		{modelFlags("latency=3ns"), "latency must be a whole number of picoseconds"},
		{"--external false", "in its greeting: it has ended (exit status 1)"},
		{"--external cat", `it wrote "packets 26 4122"`},
		{"--external sleep --external-arg 600 --external-timeout 100ms", "written no line for 100ms"},
		// The lines for so many ports are more than a pipe holds.
		{modelFlags("fault=deaf") + "--external-timeout 1s" + sets("topology.radix=24 topology.levels=3"), "has not read its input for 1s"},
	} {
		if _, stderr, status := s.Run("vef-replay $LULESH " + c.flags); status != 3 || !strings.Contains(stderr, c.want) {
			t.Errorf("%s: status %d, %s", c.flags, status, stderr)
		}
	}
}

// A cancelOn ends a context when some text is written.
type cancelOn struct {
	text   string
	cancel func()
}

func (c cancelOn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), c.text) {
		c.cancel()
	}
	return len(p), nil
}

// The program starts a child, which holds its pipes open and would sleep for ten minutes.
func TestNoProcessIsLeftBehind(t *testing.T) {
	for fault, want := range map[string]struct {
		exit   int
		status string
	}{"none": {0, "complete"}, "crash": {3, "external-fault"}, "silence": {130, "interrupted"}} {
		s := clitest.New(t)
		ctx, cancel := context.WithCancel(t.Context())
		exit := vefreplay.Run(ctx, []string{
			clitest.Root + "/samples/lulesh-8.vef", "-o", s.Dir + "/run", "--external", os.Args[0], "--external-arg", beASwitch,
			"--external-arg", "fault=" + fault, "--external-arg", "pids=" + s.Dir + "/pids",
		}, nil, io.Discard, cancelOn{"falling silent", cancel})
		cancel()
		if status := s.JSON("cat ./run/run.json").Status; exit != want.exit || status != want.status {
			t.Errorf("%s: exit status %d, and the run's is %s", fault, exit, status)
		}
		var program, child int
		clitest.Must(fmt.Sscan(s.OK("cat ./pids"), &program, &child))
		for tries := 0; isAlive(program) || isAlive(child); tries++ { // a signal takes a moment
			if tries == 100 {
				t.Fatalf("%s: process %d or %d is still there", fault, program, child)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
}

// isAlive reports whether a process exists and is no zombie, which an orphan stays in a container without an init.
func isAlive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err == nil {
		return !strings.Contains(string(stat), ") Z ")
	}
	return syscall.Kill(pid, 0) == nil
}
