// Makes every collective that EZTrace logs with MPI_IN_PLACE, on 4 ranks. With an argument it makes none.
#include <mpi.h>

int main(int argc, char **argv) {
	static int a[4000], b[4000];
	int rank, counts[4] = {10, 20, 30, 40}, equal[4] = {10, 10, 10, 10}, none[4] = {0}, at[4] = {0, 100, 200, 300};
	MPI_Comm world = MPI_COMM_WORLD;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(world, &rank);
	if (argc == 1) {
		void *from = rank ? a : MPI_IN_PLACE, *to = rank ? b : MPI_IN_PLACE;
		MPI_Allreduce(MPI_IN_PLACE, b, 10, MPI_INT, MPI_SUM, world);
		MPI_Reduce(from, b, 10, MPI_INT, MPI_SUM, 0, world);
		MPI_Gather(from, rank ? 10 : 0, MPI_INT, b, rank ? 0 : 10, MPI_INT, 0, world);
		MPI_Scatter(a, rank ? 0 : 10, MPI_INT, to, rank ? 10 : 0, MPI_INT, 0, world);
		MPI_Gatherv(from, rank ? counts[rank] : 0, MPI_INT, b, counts, at, MPI_INT, 0, world);
		MPI_Scatterv(a, counts, at, MPI_INT, to, rank ? counts[rank] : 0, MPI_INT, 0, world);
		MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, b, 10, MPI_INT, world);
		MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_INT, b, equal, at, MPI_INT, world);
		MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, b, 10, MPI_INT, world);
		MPI_Alltoallv(MPI_IN_PLACE, none, none, MPI_INT, b, equal, at, MPI_INT, world);
		MPI_Reduce_scatter(MPI_IN_PLACE, b, equal, MPI_INT, MPI_SUM, world);
	}
	return MPI_Finalize();
}
