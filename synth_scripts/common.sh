#!/usr/bin/env bash
# What the scripts of this folder share. They source it, and pass their arguments to read_options.
set -euo pipefail
export LC_ALL=C

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$root/build
sources=$root/rtl_model/sv
liberty=
out=
names=()

# Bad input.
refuse() {
  echo "$(basename "$0"): $1" >&2
  exit 2
}

# A tool failed or a check did: fail WHAT LOG.
fail() {
  echo "$(basename "$0"): $1; see $2" >&2
  grep -E -m 5 -i '^%?error|error:|^Latch inferred' "$2" >&2 || tail -n 5 "$2" >&2
  exit 1
}

# The comment at the top of the calling script, which also says which options it takes.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

read_options() {
  while (($# > 0)); do
    case $1 in
    -h | --help) usage && exit ;;
    -*)
      [[ $(usage) == *"[$1 "* ]] || refuse "there is no option $1; see --help"
      (($# > 1)) || refuse "$1 needs a value"
      printf -v "${1#--}" %s "$(realpath -m -- "$2")"
      shift
      ;;
    *) names+=("$1") ;;
    esac
    shift
  done
  [[ -z $liberty || -f $liberty ]] || refuse "$liberty is not a file; name a liberty file"
  compgen -G "$sources/*.sv" >/dev/null || refuse "$sources has no .sv file; name the RTL's folder"
  out=${out:-$build/$(basename "$0")}
}

# Sets `designs` to a line for each design that was named: DESIGN MODULE PARAMETER=VALUE...
# With no names, that is each module's first.
choose_designs() {
  local list=$build/tests/rtl/designs.txt name
  [[ -f $list ]] || "$root/scripts/build" --tests >&2
  mapfile -t designs < <(awk '!seen[$2]++' "$list")
  ((${#names[@]} == 0)) || designs=()
  for name in "${names[@]}"; do
    designs+=("$(awk -v name="$name" '$1 == name || $2 == name { print; exit }' "$list")")
    [[ ${designs[-1]} ]] ||
      refuse "there is no design $name; choose from $(cut -d ' ' -f 1 "$list" | paste -s -d ' ')"
  done
}

# Makes an empty working folder, and enters it. Its inputs are links with plain names, since Yosys,
# ABC and Tcl each have their own trouble with a path's spaces and quotes.
enter() {
  mkdir -p "$out/$1" || refuse "$out cannot be written; choose another folder with --out"
  cd "$out/$1"
  rm -f sv cells.lib netlist.v logic.v flat.v cells.txt timing.txt ./*.log
  ln -s "$sources" sv
}

# map_to_cells YOSYS MODULE COMMANDS: synthesizes what the commands read, into netlist.v. The
# module `ram` stands for a memory macro, and is a black box there. In logic.v its pins are ports.
map_to_cells() {
  if [[ -z $liberty ]]; then
    liberty=/usr/share/qflow/tech/osu018/osu018_stdcells.lib
    "$root/scripts/install-packages" qflow-tech-osu018
  fi
  ln -s "$liberty" cells.lib
  # Yosys hands ABC the library's absolute path unquoted, so that goes by a descriptor.
  "$1" -p "$3
    hierarchy -check -top $2
    proc
    select -assert-none t:\$*latch*
    synth -flatten -noabc -top $2
    check -assert
    dfflibmap -liberty cells.lib
    abc -liberty /dev/fd/3 -script +strash;dch;map;topo;buffer,-p;upsize;dnsize
    splitnets
    opt_clean -purge
    select -assert-none t:\$_*
    write_verilog -noattr -noexpr netlist.v
    rename -hide t:ram; rename -enumerate -pattern ram% t:ram
    expose -evert -sep _ t:ram
    tee -o cells.txt stat -liberty cells.lib
    write_verilog -noattr -noexpr -simple-lhs logic.v" 3<cells.lib >yosys.log 2>&1 ||
    fail "Yosys could not synthesize $2" "$PWD/yosys.log"
}

# synthesize DESIGN MODULE PARAMETER=VALUE...: leaves the netlist in the design's folder.
synthesize() {
  local design=$1 module=$2 parameter settings=
  for parameter in "${@:3}"; do settings+=" -chparam ${parameter/=/ }"; done
  enter "$design"
  map_to_cells yosys "$module" "read_verilog -sv -defer sv/*.sv
    read_verilog -sv -lib -overwrite sv/ram.sv
    hierarchy -top $module$settings
    rename -top $module"
}

# Yosys 0.23 and later versions word the count differently.
cell_count() { awk '/Number of cells:/ { print $4 } $NF == "cells" { print $1 }' cells.txt; }
cell_area() { awk '/Chip area for/ { printf "%.0f", $NF }' cells.txt; }
