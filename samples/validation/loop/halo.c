// A solver that hardly computes: each step exchanges a face with the other rank, and sums one number.
// The faces shrink from 256 KiB to 256 B, as on the levels of a multigrid cycle.
#include <mpi.h>
#include <stdio.h>

enum { CYCLES = 2000, LEVELS = 6, LARGEST = 32768 };

static double face[LARGEST], ghost[LARGEST];

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime(), norm = 1;
  for (int cycle = 0; cycle < CYCLES; cycle++) {
    for (int level = 0; level < LEVELS; level++) {
      int cells = LARGEST >> 2 * level;
      for (int i = 0; i < cells; i++) face[i] = ghost[i] / 2 + norm;
      MPI_Request requests[2];
      MPI_Irecv(ghost, cells, MPI_DOUBLE, 1 - rank, level, MPI_COMM_WORLD, &requests[0]);
      MPI_Isend(face, cells, MPI_DOUBLE, 1 - rank, level, MPI_COMM_WORLD, &requests[1]);
      MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      double residual = 1 / (2 + ghost[0]);
      MPI_Allreduce(&residual, &norm, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
  }
  if (rank == 0) printf("halo: %.1f ms\n", (MPI_Wtime() - start) * 1e3);
  return MPI_Finalize();
}
