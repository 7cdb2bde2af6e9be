package config

// Collectives names each operation's algorithm. An empty name leaves the choice to the job's library.
type Collectives struct {
	Broadcast, Reduce, Allreduce, Gather, Scatter, Allgather, Barrier, Alltoall string
}

func (c *Collectives) settings() []setting {
	return []setting{
		choice("collectives.broadcast", &c.Broadcast, "linear", "binomial", "ring").orAuto(),
		choice("collectives.reduce", &c.Reduce, "linear", "binomial", "rabenseifner").orAuto(),
		choice("collectives.allreduce", &c.Allreduce, "linear", "binomial", "recursive-doubling", "ring", "rabenseifner").orAuto(),
		choice("collectives.gather", &c.Gather, "linear", "binomial").orAuto(),
		choice("collectives.scatter", &c.Scatter, "linear", "binomial").orAuto(),
		choice("collectives.allgather", &c.Allgather, "linear", "recursive-doubling", "ring", "bruck").orAuto(),
		choice("collectives.barrier", &c.Barrier, "linear", "binomial", "recursive-doubling", "dissemination").orAuto(),
		choice("collectives.alltoall", &c.Alltoall, "linear", "pairwise", "bruck").orAuto(),
	}
}
