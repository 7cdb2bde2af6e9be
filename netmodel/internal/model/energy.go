package model

import "github.com/vefkit/vefkit/netmodel/unit"

// Energy says what a port, or all of them, drew in the measured window.
type Energy struct {
	Joules float64
	// Relative is that over what it would have drawn without sleeping; 1 if that is nothing.
	Relative float64
}

// Sleep counts what one port spent on it.
type Sleep struct {
	Asleep     unit.Time
	Transition unit.Time // falling asleep and waking
	Wakeups    int64
}
