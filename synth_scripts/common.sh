#!/usr/bin/env bash
# Functions that the scripts in this folder share. Each script sources this file, and passes its
# arguments to read_options.
set -euo pipefail
export LC_ALL=C

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$root/build
sources=$root/rtl_model/sv
liberties=()
out=
names=()

# refuse MESSAGE: reports bad input, and exits with status 2.
refuse() {
  echo "$(basename "$0"): $1" >&2
  exit 2
}

# fail MESSAGE LOG: reports that a tool or a check failed, shows the errors in its log, and exits
# with status 1.
fail() {
  echo "$(basename "$0"): $1; see $2" >&2
  grep -E -m 5 -i '^%?error|error:|^Latch inferred' "$2" >&2 || tail -n 5 "$2" >&2
  exit 1
}

# Prints the comment at the top of the calling script. read_options accepts only the options that
# this comment lists.
usage() { sed -n '/^# shellcheck/d; 2,/^[^#]/s/^# \?//p' "$0"; }

read_options() {
  while (($# > 0)); do
    case $1 in
    -h | --help) usage && exit ;;
    -*)
      [[ $(usage) == *"[$1 "* ]] || refuse "there is no option $1; see --help"
      (($# > 1)) || refuse "$1 needs a value"
      if [[ $1 == --liberty ]]; then
        [[ -f $2 ]] || refuse "$2 is not a file; name a liberty file"
        liberties+=("$(realpath -- "$2")")
      else
        printf -v "${1#--}" %s "$(realpath -m -- "$2")"
      fi
      shift
      ;;
    *) names+=("$1") ;;
    esac
    shift
  done
  compgen -G "$sources/*.sv" >/dev/null || refuse "$sources has no .sv file; name the RTL's folder"
  out=${out:-$build/$(basename "$0")}
}

# Sets `designs` to one line for each named design: DESIGN MODULE PARAMETER=VALUE... If no design
# was named, it lists the first design of each module.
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

# enter NAME: makes a clean working folder, and changes to it. Inputs are linked into the folder
# under plain names, because Yosys, ABC and Tcl all mishandle spaces and quotes in paths.
enter() {
  mkdir -p "$out/$1" || refuse "$out cannot be written; choose another folder with --out"
  cd "$out/$1"
  rm -f sv cells.lib part_*.lib netlist.v logic.v flat.v cells.txt rams.txt timing.txt ./*.log
  ln -s "$sources" sv
}

# Unpacks each liberty file to part_N.lib for OpenSTA, and merges them into cells.lib for Yosys.
place_libraries() {
  local index part parts=() error
  if ((${#liberties[@]} == 0)); then
    liberties=(/usr/share/qflow/tech/osu018/osu018_stdcells.lib)
    "$root/scripts/install-packages" qflow-tech-osu018
  fi
  for index in "${!liberties[@]}"; do
    part=part_$index.lib
    gzip -d -c -f <"${liberties[index]}" >"$part" ||
      refuse "${liberties[index]} cannot be unpacked; name a whole liberty file"
    parts+=("$part" "${liberties[index]}")
  done
  if ((${#liberties[@]} == 1)); then
    ln -s "$part" cells.lib
  else
    "$root/scripts/install-packages" python3
    error=$(python3 "$root/synth_scripts/merge_liberty.py" "${parts[@]}" 2>&1 >cells.lib) ||
      refuse "$error"
  fi
}

# choose_driver YOSYS: writes the constraint that names a driving cell for ABC. Without one, ABC
# does not buffer the outputs of flip-flops. The cell that ABC chooses for an inverter represents
# the flip-flop.
choose_driver() {
  echo 'module probe(input a, output y); assign y = ~a; endmodule' >probe.v
  "$1" -p "read_verilog probe.v; techmap; abc -liberty /dev/fd/3 -script +strash;map
    write_verilog -noattr probe.v" 3<cells.lib >yosys.log 2>&1 ||
    fail "Yosys could not use the library" "$PWD/yosys.log"
  awk '$NF == "(" { print "set_driving_cell", $1; exit }' probe.v >abc.constr
}

# map_to_cells YOSYS MODULE COMMANDS: synthesizes the design that COMMANDS read, and writes
# netlist.v. The module `ram` represents a memory macro, and stays a black box in the netlist. It
# also writes logic.v for timing, in which the pins of each `ram` are ports of the design.
map_to_cells() {
  place_libraries
  choose_driver "$1"
  # Yosys passes absolute paths to ABC without quotes, so the files are given as file descriptors.
  "$1" -p "$3
    hierarchy -check -top $2
    proc
    select -assert-none t:\$*latch*
    synth -flatten -noabc -top $2
    check -assert
    dfflibmap -liberty cells.lib
    abc -liberty /dev/fd/3 -constr /dev/fd/4 -script +strash;dch;map;topo;buffer,-p;upsize;dnsize
    splitnets
    opt_clean -purge
    select -assert-none t:\$_*
    write_verilog -noattr -noexpr netlist.v
    tee -q -o rams.txt dump =ram t:ram
    rename -hide t:ram; rename -enumerate -pattern ram% t:ram
    expose -evert -sep _ t:ram
    tee -o cells.txt stat -liberty cells.lib
    write_verilog -noattr -noexpr -simple-lhs logic.v" 3<cells.lib 4<abc.constr >yosys.log 2>&1 ||
    fail "Yosys could not synthesize $2" "$PWD/yosys.log"
}

# synthesize DESIGN MODULE PARAMETER=VALUE...: leaves the netlist in the design's folder.
synthesize() {
  local design=$1 module=$2 parameter settings=
  for parameter in "${@:3}"; do settings+=" -set ${parameter/=/ }"; done
  enter "$design"
  # With `hierarchy -chparam`, Yosys 0.23 fails on a top that has '0 in a submodule's connection.
  map_to_cells yosys "$module" "read_verilog -sv -defer sv/*.sv
    read_verilog -sv -lib -overwrite sv/ram.sv
    chparam$settings $module
    hierarchy -top $module
    rename -top $module"
}

# Yosys 0.23 and later versions print the cell count in different formats.
cell_count() { awk '/Number of cells:/ { print $4 } $NF == "cells" { print $1 }' cells.txt; }
cell_area() { awk '/Chip area for/ { printf "%.0f", $NF }' cells.txt; }

# Prints the sum of words times bits over all instances of `ram`. The dump also holds the module's
# default parameters. It gives each value either in decimal or as WIDTH'BINARY.
ram_bits() {
  awk -F "[ ']+" '
    $2 == "cell" { rams++ }
    $1 == "module" { is_default = $2 == "\\ram" }
    $2 == "parameter" && match($0, /\\(Words|Bits) /) {
      value = $NF
      if ($(NF - 1) ~ /^[0-9]+$/) {
        value = 0
        for (i = 1; i <= length($NF); i++) value = 2 * value + substr($NF, i, 1)
      }
      size[is_default ? 0 : rams, substr($0, RSTART + 1, RLENGTH - 2)] = value
    }
    function size_of(ram, name) { return (ram, name) in size ? size[ram, name] : size[0, name] }
    END {
      for (ram = 1; ram <= rams; ram++) bits += size_of(ram, "Words") * size_of(ram, "Bits")
      printf "%.0f", bits
    }' rams.txt
}

# run_bench DESIGN FILE: runs the design's bench on the Verilog in FILE instead of the
# SystemVerilog.
run_bench() {
  mkdir -p "$build/tests/rtl/netlists"
  cp "$2" "$build/tests/rtl/netlists/$1.v"
  cmake --build "$build" --target "rtl_bench_netlist_$1" >build.log 2>&1 ||
    fail "the bench of $1 did not build" "$PWD/build.log"
  "$build/bin/rtl_bench_netlist_$1" "$1"
}
