package model

import "github.com/vefkit/vefkit/netmodel/unit"

// Energy says what a port, or all of them, drew in the measured window.
type Energy struct {
	Joules float64 // the energy drawn
	// Relative is Joules divided by the always-on energy, or 1 if the measured window is empty or the link has failed.
	Relative float64
}

// Sleep says how much of the measured window one port spent in low-power mode.
type Sleep struct {
	Asleep     unit.Time // time fully asleep
	Transition unit.Time // time falling asleep and waking
	Wakeups    int64     // how often a packet woke the link
}
