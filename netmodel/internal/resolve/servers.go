package resolve

import (
	"fmt"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// What scale_up.rate and scale_up.latency are by default. The rate is the payload that rings reach on the NVLink of an
// H100, whose wire has 450 GB/s each way. The latency is assumed.
const (
	usualScaleUpRate    unit.Rate = 370e9 * 8
	usualScaleUpLatency           = 500 * unit.Nanosecond
)

// deriveServers fills in the keys of the servers and their scale-up network.
func (c *Config) deriveServers() error {
	schema.Derive(&c.Server.GPUs, 1)
	schema.Derive(&c.ScaleUp.GPUs, c.Server.GPUs)
	if c.ScaleUp.GPUs%c.Server.GPUs != 0 {
		return fmt.Errorf("scale_up.gpus is %d, but a domain is made of whole servers: give a multiple of "+
			"server.gpus, which is %d", c.ScaleUp.GPUs, c.Server.GPUs)
	}
	if c.ScaleUp.GPUs > 1 {
		schema.Derive(&c.ScaleUp.Rate, usualScaleUpRate)
		schema.Derive(&c.ScaleUp.Latency, usualScaleUpLatency)
	}
	return nil
}
