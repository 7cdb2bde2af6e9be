package config

import (
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Server says how hosts form GPU servers. A host is then one GPU with its adapter. Host h is in server h / GPUs, and
// on rail h % GPUs.
type Server struct {
	GPUs int // auto; 1 if the hosts are not GPUs of a server
}

// ScaleUp is the network, such as NVLink, that joins the GPUs of a domain beside the fabric. Host h is in domain
// h / GPUs. All fields are auto.
type ScaleUp struct {
	GPUs    int       // of a domain, which is one or more whole servers; 1 if there is no such network
	Rate    unit.Rate // the payload that one GPU can send, and at the same time receive
	Latency unit.Time // from one GPU to another
}

func (c *Config) serverSettings() []setting {
	return []setting{
		integer("server.gpus", &c.Server.GPUs, 1, topology.MaxSwitchPorts).orAuto(),
		integer("scale_up.gpus", &c.ScaleUp.GPUs, 1, topology.MaxHosts).orAuto(),
		rate("scale_up.rate", &c.ScaleUp.Rate).orAuto(),
		duration("scale_up.latency", &c.ScaleUp.Latency, unit.Nanosecond, schema.MaxDelay).orAuto(),
	}
}
