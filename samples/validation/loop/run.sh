#!/bin/sh
# Calibrates on a ping-pong between two ranks of this machine, traces two programs that mostly communicate,
# and prints their predicted and recorded times. It needs Open MPI, EZTrace and vefkit's commands, and writes
# into the current folder. Its arguments are the command of the ping-pong:
#
#   sh samples/validation/loop/run.sh IMB-MPI1 PingPong
set -eu
sources=$(dirname "$0")
mpirun -np 2 "${@:?name the command of a ping-pong}" > pingpong.txt
vef-fabric calibrate pingpong.txt@1x2 -o machine.toml > calibration.txt
for program in halo transpose; do
  mpicc -O2 "$sources/$program.c" -o $program
  mpirun -np 2 ./$program
  rm -rf ${program}_trace
  mpirun -np 2 eztrace -t openmpi ./$program > $program.log 2>&1
  vef-convert ${program}_trace -o $program.vef.zst >> $program.log 2>&1
  vef-replay $program.vef.zst --fabric machine.toml --set host.slots=2 | grep '^predicted'
done
