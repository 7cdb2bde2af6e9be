#!/usr/bin/env bash
# Runs each program of expected.tsv under SimGrid, and writes its trace and SMPI's time in microseconds again.
# The files here are from SimGrid 3.32. platform.xml is the infiniband preset's wire: 12.42 GB/s of payload and 300 ns.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
smpicc -DSMPI kernels.c -o "$scratch/kernels"
smpicc programs.c -o "$scratch/programs"
head -n 1 expected.tsv >"$scratch/expected.tsv"
tail -n +2 expected.tsv | while IFS=$'\t' read -r trace ranks command _; do
  # shellcheck disable=SC2086 # the command has several words
  time_us=$(smpirun -np "$ranks" -platform platform.xml --cfg=smpi/host-speed:1Gf --cfg=smpi/simulate-computation:no \
    --cfg=network/model:CM02 --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:0 \
    --cfg=smpi/async-small-thresh:8192 --cfg=smpi/send-is-detached-thresh:8192 \
    -trace-ti --cfg=tracing/filename:"$scratch/$trace" --cfg=tracing/smpi/format/ti-one-file:yes \
    "$scratch"/$command 2>&1 </dev/null | awk '$1 == "T" && $3 > last { last = $3 } END { print last }')
  cp "$scratch/${trace}_files"/* "$trace"
  printf '%s\t%s\t%s\t%s\n' "$trace" "$ranks" "$command" "$time_us" >>"$scratch/expected.tsv"
done
cp "$scratch/expected.tsv" expected.tsv
