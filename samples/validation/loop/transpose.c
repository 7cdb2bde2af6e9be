// A spectral code without its arithmetic: each step broadcasts 4 KiB, transposes 128 KiB a rank, and sums 64 KiB.
#include <mpi.h>
#include <stdio.h>

enum { STEPS = 3000, RANKS = 2, BLOCK = 8192, FORCING = 512, SPECTRUM = 8192 };

static double rows[RANKS * BLOCK], columns[RANKS * BLOCK], forcing[FORCING], spectrum[SPECTRUM];

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  for (int step = 0; step < STEPS; step++) {
    forcing[0] = step;
    MPI_Bcast(forcing, FORCING, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < RANKS * BLOCK; i++) rows[i] = forcing[i % FORCING];
    MPI_Alltoall(rows, BLOCK, MPI_DOUBLE, columns, BLOCK, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Allreduce(columns, spectrum, SPECTRUM, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("transpose: %.1f ms\n", (MPI_Wtime() - start) * 1e3);
  return MPI_Finalize();
}
