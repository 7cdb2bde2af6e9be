// Package external talks to an outside program that simulates some of a fabric's switches, such as a design in
// SystemVerilog under Verilator. It starts and ends the program, and writes and parses the lines of the protocol, which
// docs/external-switch.md defines. It knows no fabric: the engine judges whether what the program does is possible.
//
// greeting.go has the lines before the run, window.go those of the run, session.go their transport with its timeout,
// and process.go the program's life. A [Session] is for one goroutine.
package external
