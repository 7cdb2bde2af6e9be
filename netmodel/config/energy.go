package config

import "github.com/vefkit/vefkit/netmodel/unit"

// Energy says when a link's direction sleeps, and what it draws.
type Energy struct {
	Idle                unit.Time // after which it sleeps, or [Off]
	SleepTime, WakeTime unit.Time
	Power               unit.Power
	// Fractions of that.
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
