#!/bin/bash
# Writes openmpi-4.1.txt.gz, in the layout that traffic.c describes. It needs Open MPI 4.1; the file
# in this folder comes from Debian 12's 4.1.4. Run it in this folder.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mpicc -O -Wall -rdynamic traffic.c -o "$work/traffic"

launch() {
    mpirun --allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1 --mca pml_monitoring_enable 1 \
        --mca coll tuned,basic,libnbc,self,monitoring "$@" </dev/null
}

# Of those components, monitoring only passes calls on, and basic supplies only what tuned lacks.
launch --mca coll_base_verbose 10 -np 2 "$work/traffic" auto >"$work/selection" 2>&1
grep -q 'selecting *tuned, priority *30, Enabled' "$work/selection"

# sizes LIMIT [PARTS] prints the sizes of which PARTS lie just under, and at or just over, each power
# of two up to LIMIT. Every threshold of Open MPI 4.1 is a power of two.
sizes() {
    local parts=${2:-1} power least
    for ((power = 1; power <= $1; power *= 2)); do
        least=$(((power + parts - 1) / parts))
        printf '%d\n' $((least - 1)) "$least"
    done | sort -nu
}

# own_rules RANKS records what the library chooses itself. On many ranks, the blocks stay small
# enough for one machine's memory.
own_rules() {
    local n=$1 cases=(barrier:0:0 alltoallv:0:0 alltoallv:0:1000 gatherv:1:1000 scatterv:1:1000) size
    local block=$((n <= 32 ? 1 << 20 : (1 << 28) / n / n))
    for size in $(sizes $((1 << 20))) 24 1000 100008 1500008; do
        cases+=({broadcast,reduce}:{0,$((n / 2 | 1))}:"$size" "allreduce:0:$size")
    done
    for size in $(sizes $block); do
        cases+=({gather,scatter}:1:"$size" {allgather,allgatherv,alltoall}:0:"$size")
    done
    for size in $(sizes $((1 << 19)) "$n"); do
        cases+=({reduce_scatter,reduce_scatterv}:0:"$size")
    done
    launch -np "$n" "$work/traffic" auto "${cases[@]}"
}

# forced RANKS SEGMENT OPERATION:NUMBER:NAME... records the algorithms that have these numbers in
# Open MPI and these names here, at most one for each operation.
forced() {
    local n=$1 segment=$2 choice op number name size root
    local options=(--mca coll_tuned_use_dynamic_rules 1) cases=() labels=()
    for choice in "${@:3}"; do
        IFS=: read -r op number name <<<"$choice"
        options+=(--mca "coll_tuned_${op/broadcast/bcast}_algorithm" "$number")
        options+=(--mca "coll_tuned_${op/broadcast/bcast}_algorithm_segmentsize" "$segment")
        labels+=(-e "s|^forced \\(${op}v\\?\\) |$name/$segment \\1 |")
        for size in 8 31 1000 2048 20001 100008; do
            case $op in
            broadcast | reduce | gather | scatter) for root in 0 1 $((n - 1)); do cases+=("$op:$root:$size"); done ;;
            reduce_scatter) cases+=({reduce_scatter,reduce_scatterv}:0:"$size") ;;
            barrier) [ "$size" != 8 ] || cases+=(barrier:0:0) ;;
            *) cases+=("$op:0:$size") ;;
            esac
        done
    done
    launch "${options[@]}" -np "$n" "$work/traffic" forced "${cases[@]}" | sed "${labels[@]}"
}

{
    for n in 5 8 16 24 2 3 4 7 13 32 38 64 130; do
        own_rules $n
    done
    for n in 6 8 13; do
        forced $n 0 broadcast:8:scatter-allgather reduce:7:rabenseifner allreduce:6:rabenseifner barrier:1:linear \
            allgather:5:neighbour-exchange alltoall:3:bruck reduce_scatter:4:butterfly scatter:2:binomial
        forced $n 0 broadcast:9:ring reduce:6:in-order-binary-tree allreduce:4:ring barrier:3:recursive-doubling \
            allgather:4:ring alltoall:2:pairwise reduce_scatter:3:ring scatter:3:nonblocking-linear
        forced $n 0 broadcast:4:split-binary-tree reduce:1:linear allreduce:1:linear barrier:4:dissemination \
            allgather:2:bruck alltoallv:2:pairwise reduce_scatter:2:recursive-halving scatter:1:linear
        forced $n 0 allreduce:2:non-overlapping barrier:6:binomial allgather:1:gather-broadcast \
            reduce_scatter:1:non-overlapping
        forced $n 1024 broadcast:4:split-binary-tree reduce:5:binomial allreduce:5:segmented-ring \
            gather:3:synchronous-linear allgatherv:4:neighbour-exchange
        forced $n 1024 broadcast:3:pipeline reduce:3:pipeline allgatherv:3:ring
        forced $n 1024 broadcast:2:chain reduce:2:chain
        forced $n 1024 broadcast:5:binary-tree reduce:4:binary-tree
    done
} >"$work/lines"
gzip -9n <"$work/lines" >openmpi-4.1.txt.gz
