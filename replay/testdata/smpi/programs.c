/* programs MODE BYTES ITERATIONS WORK_US: MPI programs whose time depends on when sends complete. For SimGrid only. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static void work(double us) {
  if (us > 0) smpi_execute_flops(us * 1e3);
}

struct job {
  int rank, ranks, bytes, iteration;
  double us;
  char *out, *in;
};

static void send_to(struct job *j, int to, int tag) { MPI_Send(j->out, j->bytes, MPI_BYTE, to, tag, WORLD); }

static void receive_from(struct job *j, int from, int tag) {
  MPI_Recv(j->in, j->bytes, MPI_BYTE, from, tag, WORLD, MPI_STATUS_IGNORE);
}

/* A sweep over a grid of four columns, from each corner in turn for four iterations, as in Sweep3D. */
static void wavefront(struct job *j) {
  int x = j->rank % 4, y = j->rank / 4, rows = j->ranks / 4, corner = j->iteration / 4;
  int dx = corner & 1 ? -1 : 1, dy = corner & 2 ? -1 : 1;
  if (x - dx >= 0 && x - dx < 4) receive_from(j, j->rank - dx, 0);
  if (y - dy >= 0 && y - dy < rows) receive_from(j, j->rank - 4 * dy, 1);
  work(j->us);
  if (x + dx >= 0 && x + dx < 4) send_to(j, j->rank + dx, 0);
  if (y + dy >= 0 && y + dy < rows) send_to(j, j->rank + 4 * dy, 1);
}

/* Rank 0 hands out tasks of unequal length with blocking sends, and collects the results in turn. */
static void farm(struct job *j) {
  if (j->rank > 0) {
    receive_from(j, 0, 0);
    work(j->us * (1 + (j->rank * 5 + j->iteration * 3) % 7));
    send_to(j, 0, 1);
    return;
  }
  for (int worker = 1; worker < j->ranks; worker++) send_to(j, worker, 0);
  for (int worker = 1; worker < j->ranks; worker++) receive_from(j, worker, 1);
}

/* Rank 0 gives each new task to whichever worker answers first. The workers are too busy for two to answer at once. */
static void greedy_farm(struct job *j) {
  const int tasks = 40;
  MPI_Status status;
  if (j->rank > 0) {
    for (int n = 0;; n++) {
      MPI_Recv(j->in, j->bytes, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &status);
      if (status.MPI_TAG == 2) return;
      work(j->us * (10 + (j->rank * 7 + n * 3) % 11));
      send_to(j, 0, 1);
    }
  }
  for (int worker = 1; worker < j->ranks; worker++) send_to(j, worker, 0);
  for (int done = 0; done < tasks; done++) {
    MPI_Recv(j->in, j->bytes, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &status);
    send_to(j, status.MPI_SOURCE, done + j->ranks - 1 < tasks ? 0 : 2);
  }
}

/* A ring in which each rank starts its send at once, but posts its receive only after some of its work. */
static void late_irecv(struct job *j) {
  MPI_Request requests[2];
  MPI_Isend(j->out, j->bytes, MPI_BYTE, (j->rank + 1) % j->ranks, 0, WORLD, &requests[0]);
  work(j->us * (1 + j->rank % 3));
  MPI_Irecv(j->in, j->bytes, MPI_BYTE, (j->rank + j->ranks - 1) % j->ranks, 0, WORLD, &requests[1]);
  work(j->us / 2);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* A shift along an open line with the send first, which rendezvous unrolls from the far end. */
static void shift(struct job *j) {
  if (j->rank + 1 < j->ranks) send_to(j, j->rank + 1, 0);
  if (j->rank > 0) receive_from(j, j->rank - 1, 0);
  work(j->us);
}

/* The same round a ring, made safe by having the odd ranks receive first. */
static void odd_even(struct job *j) {
  int next = (j->rank + 1) % j->ranks, previous = (j->rank + j->ranks - 1) % j->ranks;
  if (j->rank % 2 == 0) send_to(j, next, 0);
  receive_from(j, previous, 0);
  if (j->rank % 2 == 1) send_to(j, next, 0);
  work(j->us * (1 + j->rank % 2));
}

/* Exchanges along the edges of a hypercube, with unequal work before each. */
static void butterfly(struct job *j) {
  for (int bit = 1; bit < j->ranks; bit *= 2) {
    work(j->us * (1 + (j->rank + bit) % 3));
    MPI_Sendrecv(j->out, j->bytes, MPI_BYTE, j->rank ^ bit, 0, j->in, j->bytes, MPI_BYTE, j->rank ^ bit, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

/* A producer with two buffers waits for each send only when it needs that buffer again. */
static void double_buffer(struct job *j) {
  MPI_Request requests[2];
  for (int n = 0; n < 20; n++) {
    if (j->rank == 1) {
      receive_from(j, 0, n);
      work(j->us * (n % 4));
      continue;
    }
    if (n >= 2) MPI_Wait(&requests[n % 2], MPI_STATUS_IGNORE);
    work(2 * j->us);
    MPI_Isend(j->out + n % 2 * j->bytes, j->bytes, MPI_BYTE, 1, n, WORLD, &requests[n % 2]);
  }
  if (j->rank == 0) MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*step)(struct job *);
  } modes[] = {
      {"wavefront", wavefront}, {"farm", farm},         {"greedyfarm", greedy_farm}, {"lateirecv", late_irecv},
      {"shift", shift},         {"oddeven", odd_even},  {"butterfly", butterfly},    {"doublebuffer", double_buffer},
  };
  struct job j;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &j.rank);
  MPI_Comm_size(WORLD, &j.ranks);
  j.bytes = atoi(argv[2]);
  j.us = atof(argv[4]);
  j.out = calloc(2, j.bytes);
  j.in = calloc(1, j.bytes);
  double start = MPI_Wtime();
  for (size_t m = 0; m < sizeof modes / sizeof *modes; m++)
    for (j.iteration = 0; !strcmp(argv[1], modes[m].name) && j.iteration < atoi(argv[3]); j.iteration++) modes[m].step(&j);
  fprintf(stderr, "T %d %.3f\n", j.rank, (MPI_Wtime() - start) * 1e6);
  MPI_Finalize();
}
