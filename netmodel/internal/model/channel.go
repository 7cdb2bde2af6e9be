package model

import "fmt"

// A Channel is one lane of one link, in one direction. A deadlock is a cycle of channels.
type Channel struct {
	Port int `json:"port"` // the ID of the link's sending Port
	Lane int `json:"lane"`
	// From and To are the names of the nodes at the link's two ends. FromPort and ToPort are the ports' numbers there,
	// as in the fabric's file if it has one.
	From     string `json:"from_node"`
	FromPort int    `json:"from_port"`
	To       string `json:"to_node"`
	ToPort   int    `json:"to_port"`
}

// String describes the channel by its port, link and lane.
func (c Channel) String() string {
	return fmt.Sprintf("port %d (%s), lane %d", c.Port, c.Link(), c.Lane)
}

// Link describes the channel's link by its two ends, as in "switch0:3 to switch1:2".
func (c Channel) Link() string {
	return fmt.Sprintf("%s:%d to %s:%d", c.From, c.FromPort, c.To, c.ToPort)
}
