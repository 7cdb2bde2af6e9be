package config

// NCCL holds the settings of the jobs whose library is nccl. They are named after NCCL's environment variables.
type NCCL struct {
	Algorithm string // of an allreduce: "ring", "tree", or "" for NCCL's choice
	Protocol  string // "ll", "ll128", "simple", or "" for NCCL's choice
	// Channels is the most channels that a collective uses. It is auto, and stays so in a resolved configuration, since
	// it follows from each communicator's GPUs.
	Channels   int
	QueuePairs int  // of each connection, which its chunks use in turn
	PXN        bool // a GPU may send from another GPU's adapter, which it reaches over the scale-up network
}

// These are NCCL's own limits.
const (
	MaxNCCLChannels = 64
	MaxQueuePairs   = 128
)

func (n *NCCL) settings() []setting {
	return []setting{
		choice("nccl.algorithm", &n.Algorithm, "ring", "tree").orAuto(),
		choice("nccl.protocol", &n.Protocol, "ll", "ll128", "simple").orAuto(),
		integer("nccl.channels", &n.Channels, 1, MaxNCCLChannels).orAuto(),
		integer("nccl.queue_pairs", &n.QueuePairs, 1, MaxQueuePairs),
		boolean("nccl.pxn", &n.PXN),
	}
}
