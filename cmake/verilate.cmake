# This script runs at build time, in a folder where weft_verilate has written request.cmake. It
# verilates a module, and writes the translation units that compile the model. design.cpp lists the
# model's ports and parameters. A small model goes whole into design.cpp, because it compiles
# several times faster as one file than in parts.

cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_BINARY_DIR}/request.cmake)

# Sizes in bytes of C++. Each further unit parses Verilator's headers again, so a model is split
# only when it is larger than these.
set(min_startup_unit_bytes 300000)
set(cycle_unit_bytes 2000000)
set(startup_unit_bytes 4000000)
set(max_unrolled_startup_bytes 16000000)

if(NOT is_netlist)
  list(TRANSFORM parameters PREPEND -G OUTPUT_VARIABLE overrides)
endif()
if(block)
  list(APPEND flags --trace-fst)
endif()
# Two of Verilator 5.006's optimisations can change what a design does. One moves a `return` ahead
# of the statements between two `if`s that have one condition, and the other gets some trees of XORs
# wrong.
list(APPEND flags -fno-merge-cond-motion -fno-const-bit-op-tree)
set(command ${verilator} --prefix ${class} --top-module ${top} --assert --no-timing
            --output-split 20000 ${overrides} ${flags})

# The model.

# Sets KIND_parts to the model's files of one class, FAST (each cycle) or SLOW (start-up), and
# KIND_bytes to their total size.
function(find_parts kind folder speed)
  file(READ ${folder}/${class}_classes.mk text)
  string(REPLACE "\\\n" " " text "${text}")
  string(REGEX MATCHALL "VM_(CLASSES|SUPPORT)_${speed} \\+=[^\n]*" lists "${text}")
  string(REGEX MATCHALL "${class}[^ \t;]*" parts "${lists}")
  list(TRANSFORM parts REPLACE "(.+)" "${folder}/\\1.cpp")
  set(total 0)
  foreach(part IN LISTS parts)
    file(SIZE ${CMAKE_CURRENT_BINARY_DIR}/${part} bytes)
    math(EXPR total "${total} + ${bytes}")
  endforeach()
  set(${kind}_parts ${parts} PARENT_SCOPE)
  set(${kind}_bytes ${total} PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE model rolled)
execute_process(COMMAND ${command} --Mdir model --cc OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
find_parts(cycle model FAST)
find_parts(startup model SLOW)

# Unrolled loops that compute constants can make one start-up function of 100 MB, which cannot be
# split. Verilate again without unrolling them, and keep that model if the code for each cycle stays
# nearly the same size.
if(startup_bytes GREATER max_unrolled_startup_bytes AND NOT flags MATCHES "(^|;)--?unroll-")
  set(rolling --unroll-stmts 1000)
  execute_process(COMMAND ${command} ${rolling} --Mdir rolled --cc RESULT_VARIABLE status
                  OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    find_parts(rolled_cycle rolled FAST)
    math(EXPR percent_left "100 * ${rolled_cycle_bytes} / ${cycle_bytes}")
    if(percent_left GREATER_EQUAL 95)
      list(APPEND command ${rolling})
      file(REMOVE_RECURSE model)
      file(RENAME rolled model)
      find_parts(cycle model FAST)
      find_parts(startup model SLOW)
    endif()
  endif()
  file(REMOVE_RECURSE rolled)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/check_write_order.cmake)

if(is_shipped)
  # Assertions name their files, but what gets installed must not name the source tree.
  foreach(part IN LISTS cycle_parts startup_parts)
    file(READ ${part} text)
    string(REPLACE "${shipped_folder}/" "" text "${text}")
    file(WRITE ${part} "${text}")
  endforeach()
endif()

# The model's translation units.

# Shares the PARTS among the UNITS, and writes the units. One more unit is used for each
# `unit_bytes`. The largest part is placed first, and each part goes into the smallest unit.
function(write_units units parts total_bytes unit_bytes)
  set(sized_parts "")
  foreach(part IN LISTS parts)
    file(SIZE ${CMAKE_CURRENT_BINARY_DIR}/${part} bytes)
    list(APPEND sized_parts ${bytes}:${part})
  endforeach()
  list(SORT sized_parts COMPARE NATURAL ORDER DESCENDING)

  math(EXPR wanted "${total_bytes} / ${unit_bytes} + 1")
  list(SUBLIST units 0 ${wanted} loads)
  list(TRANSFORM loads PREPEND 0:)
  foreach(sized_part IN LISTS sized_parts)
    list(POP_FRONT loads smallest)
    string(REGEX MATCH "^([0-9]+):([^:]+):([0-9]+):(.+)$" _ "${smallest}:${sized_part}")
    math(EXPR bytes "${CMAKE_MATCH_1} + ${CMAKE_MATCH_3}")
    string(APPEND text_of_${CMAKE_MATCH_2} "#include \"${CMAKE_MATCH_4}\"\n")
    list(APPEND loads ${bytes}:${CMAKE_MATCH_2})
    list(SORT loads COMPARE NATURAL)
  endforeach()
  foreach(unit IN LISTS units)
    file(WRITE ${unit} "${text_of_${unit}}")
  endforeach()
endfunction()

# The model's ports and parameters.

# Sets `tree` to the design as Verilator has elaborated it, and `top_tree` to its top module.
# Verilator's warnings have been shown already, so its output is shown only if it fails.
function(read_tree)
  if(has_xml)
    set(option --xml-only)
    set(extension xml)
  else()
    set(option --json-only)
    set(extension tree.json)
  endif()
  execute_process(COMMAND ${command} --Mdir model ${option} RESULT_VARIABLE status
                  OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(NOT status EQUAL 0)
    message(NOTICE "${said}")
    message(FATAL_ERROR "verilator ${option} failed on ${top}")
  endif()
  file(READ model/${class}.${extension} text)
  # Each form gives the top module first.
  if(has_xml)
    string(REPLACE "&apos;" "'" text "${text}")
    set(end_of_module "</module>")
  else()
    string(REGEX REPLACE "[][]" "" text "${text}")  # brackets would upset CMake's lists
    string(FIND "${text}" "{\"type\":\"MODULE\"" start_of_top)
    string(SUBSTRING "${text}" ${start_of_top} -1 text)
    set(end_of_module "\n  {\"type\":")
  endif()
  set(tree "${text}" PARENT_SCOPE)
  string(FIND "${text}" "${end_of_module}" end_of_top)
  string(SUBSTRING "${text}" 0 ${end_of_top} text)
  set(top_tree "${text}" PARENT_SCOPE)
endfunction()

# Sets `direction` and `lowest_index` for an unpacked port. The model's header has neither.
function(describe_array member)
  string(REGEX REPLACE "^__SYM__" "" port ${member})  # Verilator's prefix for a C++ keyword
  if(has_xml)
    string(REGEX MATCH "dtype_id=\"([0-9]+)\" dir=\"([a-z]+)\"[^>]* origName=\"${port}\"" _
           "${top_tree}")
    set(direction ${CMAKE_MATCH_2})
    set(bound "[^<]*<const [^>]*name=\"[0-9]+'s?h([0-9a-f]+)\"[^>]*>")
    string(REGEX MATCH
           "<unpackarraydtype [^>]* id=\"${CMAKE_MATCH_1}\"[^>]*>[^<]*<range[^>]*>${bound}${bound}"
           found "${tree}")
    set(to_index "(0x@ ^ 0x80000000) - 0x80000000")
  else()
    string(REGEX MATCH
           "\"dtypep\":\"\\(([A-Z]+)\\)\",\"origName\":\"${port}\"[^{]*\"direction\":\"([A-Z]+)\"" _
           "${top_tree}")
    string(TOLOWER "${CMAKE_MATCH_2}" direction)
    string(REGEX MATCH
           "\"addr\":\"\\(${CMAKE_MATCH_1}\\)\"[^{]*\"declRange\":\"(-?[0-9]+):(-?[0-9]+)\""
           found "${tree}")
    set(to_index "@")
  endif()
  if(NOT found)
    message(FATAL_ERROR "Verilator does not give the range of the port ${port} of ${top}")
  endif()
  string(REPLACE @ ${CMAKE_MATCH_1} left "${to_index}")
  string(REPLACE @ ${CMAKE_MATCH_2} right "${to_index}")
  math(EXPR lowest_index "${left}")
  math(EXPR right "${right}")
  if(right LESS lowest_index)
    set(lowest_index ${right})
  endif()
  set(lowest_index ${lowest_index} PARENT_SCOPE)
  set(direction ${direction} PARENT_SCOPE)
endfunction()

# Keeps only the netlist's `parameters` that are whole numbers, each as NAME=digits.
function(read_given_parameters)
  set(numbers "")
  foreach(parameter IN LISTS parameters)
    string(REGEX MATCH "^([^=]*)=(.*)$" _ "${parameter}")
    set(key ${CMAKE_MATCH_1})
    string(TOLOWER "${CMAKE_MATCH_2}" value)
    string(REPLACE "_" "" value "${value}")
    if(value MATCHES "^(-?)([0-9]*'s?d)?0*([0-9]+)$")
      list(APPEND numbers ${key}=${CMAKE_MATCH_1}${CMAKE_MATCH_3})
    elseif(value MATCHES "^([0-9]*'s?h|0x)0*([0-9a-f]+)$")
      list(APPEND numbers ${key}=0x${CMAKE_MATCH_2})
    elseif(value MATCHES "^[0-9]*'s?o0*([0-7]+)$")
      list(APPEND numbers ${key}=0${CMAKE_MATCH_1})
    elseif(value MATCHES "^[0-9]*'s?b0*([01]+)$")
      list(APPEND numbers ${key}=0b${CMAKE_MATCH_1})
    endif()
  endforeach()
  set(parameters ${numbers} PARENT_SCOPE)
endfunction()

# Expands each pair of `aliases` that has a *, into one pair for each of the `pin_names` that it
# matches. `alias_patterns` lists the expanded pairs as WEFT_NAME=PATTERN. A name is mapped only
# once: by a pair with no *, or else by the first pattern that matches.
function(expand_patterns)
  set(patterns ${aliases})
  list(FILTER patterns INCLUDE REGEX "\\*")
  list(FILTER aliases EXCLUDE REGEX "\\*")
  list(TRANSFORM aliases REPLACE "=.*" "" OUTPUT_VARIABLE weft_names)
  list(TRANSFORM aliases REPLACE ".*=!?" "" OUTPUT_VARIABLE own_names)
  set(alias_patterns "")
  foreach(pattern IN LISTS patterns)
    string(REGEX MATCH "^(.*)=(.*)$" _ ${pattern})
    set(weft_side ${CMAKE_MATCH_1})
    string(REPLACE "*" "([A-Za-z0-9_]+)" own_side "^${CMAKE_MATCH_2}(\\[.+\\])?$")
    set(has_match FALSE)
    foreach(own IN LISTS pin_names)
      if(NOT own MATCHES "${own_side}")
        continue()
      endif()
      set(has_match TRUE)
      string(REPLACE "*" "${CMAKE_MATCH_1}" weft_name "${weft_side}${CMAKE_MATCH_2}")
      if(NOT weft_name IN_LIST weft_names AND NOT own IN_LIST own_names)
        list(APPEND weft_names ${weft_name})
        list(APPEND own_names ${own})
        list(APPEND aliases ${weft_name}=${own})
        list(APPEND alias_patterns ${weft_name}=${pattern})
      endif()
    endforeach()
    if(NOT has_match)
      list(JOIN pin_names " " ports)
      message(FATAL_ERROR "RTL ${name}: no port of ${top} matches '${pattern}'. Correct it in PORTS, "
                          "with the design's own names after the =. Its ports are ${ports}")
    endif()
  endforeach()
  set(aliases ${aliases} PARENT_SCOPE)
  set(alias_patterns ${alias_patterns} PARENT_SCOPE)
endfunction()

set(has_xml FALSE)
if(verilator_version VERSION_LESS 5.036)
  set(has_xml TRUE)
endif()

file(READ model/${class}.h header)
set(port "VL_(IN|OUT)[0-9W]*\\(&([A-Za-z0-9_]+),([0-9]+),([0-9]+)")
string(REGEX MATCHALL "${port}" pins "${header}")
list(TRANSFORM pins REPLACE "${port}" "\\2" OUTPUT_VARIABLE pin_names)
list(TRANSFORM pin_names REPLACE "___05F" "__")
list(TRANSFORM pins REPLACE "${port}" "      weft::pin_of(\"\\2\", \\1, \\3 - \\4 + 1, model.\\2)")
list(TRANSFORM pins REPLACE ", IN," ", weft::Pin::kInput,")
list(TRANSFORM pins REPLACE ", OUT," ", weft::Pin::kOutput,")
list(TRANSFORM pins REPLACE "^([^,]*)___05F" "\\1__")  # how Verilator spells a double underscore
list(JOIN pins ",\n" pins)

# Arrays of one dimension, in either of Verilator's spellings, as MEMBER:COUNT:MSB:LSB.
set(c_array "VL_(IN|OUT)[0-9W]*\\(\\(&([A-Za-z0-9_]+)\\)\\[([0-9]+)\\],([0-9]+),([0-9]+)")
set(class_array " VlUnpacked<[A-Za-z]+/\\*(-?[0-9]+):(-?[0-9]+)\\*/, ([0-9]+)> ?& ?([A-Za-z0-9_]+)")
string(REGEX REPLACE "${c_array}" "@\\2:\\3:\\4:\\5@" header "${header}")
string(REGEX REPLACE "(VlWide)<[0-9]+>" "\\1" header "${header}")
string(REGEX REPLACE "${class_array}" "@\\4:\\3:\\1:\\2@" header "${header}")
string(REGEX MATCHALL "@[A-Za-z0-9_]+:[-0-9:]+@" arrays "${header}")

if(arrays OR NOT is_netlist)
  read_tree()
endif()

set(element_pins "")
foreach(array IN LISTS arrays)
  string(REGEX MATCHALL "[^@:]+" fields ${array})
  list(POP_FRONT fields member count msb lsb)
  describe_array(${member})
  if(direction MATCHES "^(in|out)put$")
    string(REPLACE "input" "kInput" direction ${direction})
    string(REPLACE "output" "kOutput" direction ${direction})
    string(REPLACE "___05F" "__" port ${member})
    math(EXPR width "${msb} - (${lsb}) + 1")
    string(APPEND element_pins "  weft::add_element_pins(pins, \"${port}\", weft::Pin::${direction}, "
           "${width}, ${lowest_index}, ${count}, model.${member});\n")
    foreach(place RANGE 1 ${count})
      math(EXPR index "${lowest_index} + ${place} - 1")
      list(APPEND pin_names "${port}[${index}]")
    endforeach()
  endif()
endforeach()

set(overrides_as_written "")
if(is_netlist)
  read_given_parameters()
else()
  list(TRANSFORM parameters REPLACE "^([^=]+)=(.+)" "{\"\\1\", R\"weft(\\2)weft\"}"
       OUTPUT_VARIABLE overrides_as_written)
  list(JOIN overrides_as_written ", " overrides_as_written)

  # A parameter's name comes before its value. Strings and reals do not match.
  if(has_xml)
    set(parameter "origName=\"([^\"]+)\" param=\"true\">[^<]*<const [^>]*name=")
  else()
    set(parameter "\"origName\":\"([^\"]+)\"[^{]*\"varType\":\"GPARAM\"[^{]*\"valuep\": [^{]*{\"type\":\"CONST\",\"name\":")
  endif()
  string(APPEND parameter "\"[0-9]+'s?h([0-9a-f]+)\"")
  string(REGEX MATCHALL "${parameter}" parameters "${top_tree}")
  list(TRANSFORM parameters REPLACE "${parameter}" "\\1=0x\\2")
endif()
# Parameters that may not fit in 63 bits are left out.
string(REPEAT "[0-9a-f]" 16 hexadecimal)
string(REPEAT "[0-9]" 19 decimal)
string(REPEAT "[01]" 64 binary)
list(FILTER parameters EXCLUDE REGEX "=(0x${hexadecimal}|-?${decimal}|0b${binary})")
list(TRANSFORM parameters REPLACE "(.+)=(.+)" "{\"\\1\", \\2}")
list(JOIN parameters ", " parameters)
expand_patterns()
foreach(pairs IN ITEMS aliases alias_patterns)
  list(TRANSFORM ${pairs} REPLACE "^([^=]+)=(.+)" "{\"\\1\", \"\\2\"}")
  list(JOIN ${pairs} ", " ${pairs})
endforeach()

string(TOLOWER ${is_shipped} is_shipped)
string(TOLOWER ${may_skip_idle} may_skip_idle)
set(can_trace false)
if(block)
  set(can_trace true)
endif()
set(has_coverage false)
if(flags MATCHES "(^|;)--coverage")
  set(has_coverage true)
endif()

# The outputs are written last. If an earlier step fails, the next build runs this script again.
if(startup_bytes LESS min_startup_unit_bytes)
  list(APPEND cycle_parts ${startup_parts})
  set(startup_parts "")
endif()
write_units("${startup_units}" "${startup_parts}" ${startup_bytes} ${startup_unit_bytes})
write_units("${cycle_units}" "${cycle_parts}" ${cycle_bytes} ${cycle_unit_bytes})
file(READ design.cpp parts)
file(WRITE design.cpp "#include <verilated_instance.hpp>
#include \"model/${class}.h\"
${parts}
static std::vector<weft::Pin> pins_of(${class}& model) {
  std::vector<weft::Pin> pins{
${pins}};
${element_pins}  return pins;
}

static const weft::Design::Entry kDesign(
    {\"${name}\", \"${top}\", \"${block}\", ${is_shipped}, ${has_coverage}, ${latency},
     {${parameters}},
     {${aliases}},
     [] { return std::make_unique<weft::VerilatedInstance<${class}, ${can_trace}>>(pins_of); },
     ${may_skip_idle},
     {${alias_patterns}},
     {${overrides_as_written}}});
")
