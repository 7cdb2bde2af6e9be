package model

import "fmt"

// A Channel is a lane of an output port.
type Channel struct {
	Port int `json:"port"` // its ID
	Lane int `json:"lane"`
	// The link's ends, by their names and the ports' numbers in the fabric's file.
	From     string `json:"from_node"`
	FromPort int    `json:"from_port"`
	To       string `json:"to_node"`
	ToPort   int    `json:"to_port"`
}

func (c Channel) String() string {
	return fmt.Sprintf("port %d (%s), lane %d", c.Port, c.Link(), c.Lane)
}

func (c Channel) Link() string {
	return fmt.Sprintf("%s:%d to %s:%d", c.From, c.FromPort, c.To, c.ToPort)
}
