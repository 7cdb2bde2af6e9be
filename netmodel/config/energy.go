package config

import "github.com/vefkit/vefkit/netmodel/unit"

// Energy says when one direction of a link enters low-power mode, and what power it draws.
type Energy struct {
	Idle                unit.Time  // how long it must be idle before it sleeps, or [Off] if it never does
	SleepTime, WakeTime unit.Time  // how long it takes to enter low-power mode, and to leave it
	Power               unit.Power // what it draws while it is awake
	// Asleep and Transition are what it draws in low-power mode, and while entering or leaving it, relative to Power.
	Asleep, Transition float64
}

func (e *Energy) settings() []setting {
	return []setting{
		duration("energy.idle", &e.Idle, 0, maxDelay).or("none", Off),
		duration("energy.sleep_time", &e.SleepTime, 0, maxDelay),
		duration("energy.wake_time", &e.WakeTime, 0, maxDelay),
		bounded("energy.power", &e.Power, 1, 1000*unit.Watt, unit.ParsePower),
		factor("energy.asleep", &e.Asleep, 0, 1),
		factor("energy.transition", &e.Transition, 0, 100),
	}
}
