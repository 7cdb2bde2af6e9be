/*
 * Prints what each rank of Open MPI sends to each other within a collective. record.sh runs it.
 *
 *     traffic LABEL OPERATION:ROOT:SIZE...
 *
 * SIZE is in bytes: the vector of a broadcast, reduce or allreduce, and otherwise one block. The
 * operations whose names end in v scale it, as share() and pair() say.
 *
 * Each case gives one line: LABEL, the operation, the ranks, the root and the size, and then for
 * each sender a "|" and its messages in the order of sending. DISTANCE:BYTES is a message to the
 * rank so many places after the sender, round the circle.
 *
 * Open MPI's pml monitoring component reports every send to mca_common_monitoring_record_pml, which
 * adds it to the totals that are written at exit. This program supplies that function itself, and
 * so must be linked with -rdynamic. One run can thus hold many cases, each with its order, and
 * none with any traffic of the start-up or of the printing.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

enum { LINE = 1 << 16 }; /* the room for one sender's messages in one case */

static int ranks, rank, recording, length;
static char line[LINE];

static int share(int r) { return (r * r + 1) % 5; }
static int pair(int from, int to) { return (from + 2 * to) % 3; }

static void die(const char *why, const char *what) {
    fprintf(stderr, "traffic: %s %s\n", why, what);
    MPI_Abort(WORLD, 1);
}

void mca_common_monitoring_record_pml(int to, size_t bytes, int tag) {
    (void)tag;
    if (recording && length < LINE)
        length += snprintf(line + length, LINE - length, " %d:%zu", (to - rank + ranks) % ranks, bytes);
}

/* run calls one collective, with elements of the largest of 8, 4, 2 and 1 bytes that divides the size. */
static void run(const char *op, int root, int size) {
    int unit = size % 8 == 0 ? 8 : size & -size, count = size / unit;
    MPI_Datatype type = unit == 8 ? MPI_INT64_T : unit == 4 ? MPI_INT32_T : unit == 2 ? MPI_INT16_T : MPI_INT8_T;
    int even[ranks], uneven[ranks], out[ranks], in[ranks], at[ranks];
    for (int r = 0; r < ranks; r++) {
        even[r] = count;
        uneven[r] = count * share(r);
        out[r] = count * pair(rank, r);
        in[r] = count * pair(r, rank);
        at[r] = 2 * count * r;
    }
    void *a = calloc(2 * ranks, size + 1), *b = calloc(2 * ranks, size + 1);
#define IS(name) (strcmp(op, name) == 0)
    if IS("broadcast") MPI_Bcast(a, count, type, root, WORLD);
    else if IS("reduce") MPI_Reduce(a, b, count, type, MPI_BOR, root, WORLD);
    else if IS("allreduce") MPI_Allreduce(a, b, count, type, MPI_BOR, WORLD);
    else if IS("gather") MPI_Gather(a, count, type, b, count, type, root, WORLD);
    else if IS("gatherv") MPI_Gatherv(a, uneven[rank], type, b, uneven, at, type, root, WORLD);
    else if IS("scatter") MPI_Scatter(a, count, type, b, count, type, root, WORLD);
    else if IS("scatterv") MPI_Scatterv(a, uneven, at, type, b, uneven[rank], type, root, WORLD);
    else if IS("allgather") MPI_Allgather(a, count, type, b, count, type, WORLD);
    else if IS("allgatherv") MPI_Allgatherv(a, uneven[rank], type, b, uneven, at, type, WORLD);
    else if IS("barrier") MPI_Barrier(WORLD);
    else if IS("alltoall") MPI_Alltoall(a, count, type, b, count, type, WORLD);
    else if IS("alltoallv") MPI_Alltoallv(a, out, at, type, b, in, at, type, WORLD);
    else if IS("reduce_scatter") MPI_Reduce_scatter(a, b, even, type, MPI_BOR, WORLD);
    else if IS("reduce_scatterv") MPI_Reduce_scatter(a, b, uneven, type, MPI_BOR, WORLD);
    else die("unknown operation", op);
    free(a);
    free(b);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Comm_rank(WORLD, &rank);
    int lengths[ranks], starts[ranks];
    char *lines = malloc((size_t)ranks * LINE);
    for (int r = 0; r < ranks; r++) starts[r] = r * LINE;
    for (int i = 2; i < argc; i++) {
        char op[32];
        int root, size;
        if (sscanf(argv[i], "%31[^:]:%d:%d", op, &root, &size) != 3) die("cannot read", argv[i]);
        length = 0;
        recording = 1;
        run(op, root, size);
        recording = 0;
        if (length >= LINE) die("too many messages in", argv[i]);
        MPI_Gather(&length, 1, MPI_INT, lengths, 1, MPI_INT, 0, WORLD);
        MPI_Gatherv(line, length, MPI_CHAR, lines, lengths, starts, MPI_CHAR, 0, WORLD);
        if (rank > 0) continue;
        printf("%s %s %d %d %d", argv[1], op, ranks, root, size);
        for (int r = 0; r < ranks; r++) printf(" |%.*s", lengths[r], lines + starts[r]);
        printf("\n");
    }
    MPI_Finalize();
    return 0;
}
