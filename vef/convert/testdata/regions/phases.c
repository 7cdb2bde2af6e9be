/* A ring of ranks, in which the ranks' work grows with their number. Every region of it has a count that can be read
 * off this source. BEGIN and END mark phases for whichever tracer the build names. */
#include <mpi.h>

#if defined(MACROS)
#include <scorep/SCOREP_User.h>
#define BEGIN(name) SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)
#define END(name) SCOREP_USER_REGION_BY_NAME_END(name)
#elif defined(PCONTROL)
#define BEGIN(name) MPI_Pcontrol(1, name)
#define END(name) MPI_Pcontrol(-1, name)
#elif defined(DUMPI)
#define BEGIN(name) MPI_Pcontrol(2, name)
#define END(name)
#else
#define BEGIN(name)
#define END(name)
#endif

enum { STEPS = 6, BYTES = 1000 };
int rank, ranks;
volatile double sum;

void exchange(void) {
  static char out[BYTES], in[BYTES];
  MPI_Request requests[2];
  MPI_Irecv(in, BYTES, MPI_BYTE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, BYTES, MPI_BYTE, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

void relax(int level) {
  for (int i = 0; i < 5000 * (rank + 1); i++) sum += i;
  if (level > 0) relax(level - 1);
}

void converge(void) {
  double mine[3] = {sum}, all[3];
  MPI_Allreduce(mine, all, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void advance(int step) {
  BEGIN("Halo");
  exchange();
  END("Halo");
  BEGIN("work");
  relax(2);
  END("work");
  if (step % 3 == 0) {
    BEGIN("residual/norm");
    converge();
    END("residual/norm");
  }
}

void before(void) { sum = 1; }

void start(int *argc, char ***argv) {
  MPI_Init(argc, argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

void after(void) { sum = 0; }

int main(int argc, char **argv) {
  before();
  start(&argc, &argv);
  for (int step = 1; step <= STEPS; step++) {
    BEGIN("step");
    advance(step);
    END("step");
  }
  MPI_Finalize();
  after();
  return 0;
}
