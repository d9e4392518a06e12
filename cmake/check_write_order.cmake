# For verilate.cmake: warns of a design that Verilator 5.030 to 5.034 may simulate wrongly.
#
# If two nonblocking writes in one cycle go to the same element of an array, the later one must win.
# Those versions can reverse the order when one of the writes directly follows a write to another
# array, because they commit it together with that other array's write. No option turns this off.

# Sets `suspects` to the arrays that the C++ files commit together with another array, and whose
# writes may go to the same element. Whether they ever do in one cycle cannot be known here.
function(find_suspect_arrays)
  set(followers "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(REGEX REPLACE "[ \n]+" "" text "${text}")
    string(REGEX REPLACE "[[;]" "|" text "${text}")  # these three would upset CMake's lists
    string(REPLACE "]" "|" text "${text}")
    string(REGEX MATCHALL "if\\([A-Za-z.]*__VdlySet__[A-Za-z0-9_]+\\){[^{}]*}" commits "${text}")
    foreach(commit IN LISTS commits)
      # Each write starts a statement, and becomes ARRAY|INDEX.
      string(REGEX MATCHALL "[{|]vlSelfRef\\.[A-Za-z0-9_]+\\|[^|]+" writes "${commit}")
      list(TRANSFORM writes REPLACE "^.vlSelfRef\\." "")
      list(REMOVE_DUPLICATES writes)
      set(leader "")
      foreach(write IN LISTS writes)
        string(REGEX MATCH "^(.+)\\|(.+)$" _ "${write}")
        list(APPEND indices_of_${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
        if(NOT leader)
          set(leader ${CMAKE_MATCH_1})
        elseif(NOT CMAKE_MATCH_1 STREQUAL leader)
          list(APPEND followers ${CMAKE_MATCH_1})
        endif()
      endforeach()
    endforeach()
  endforeach()

  set(found "")
  list(REMOVE_DUPLICATES followers)
  foreach(array IN LISTS followers)
    set(constants ${indices_of_${array}})
    list(LENGTH constants write_count)
    list(FILTER constants INCLUDE REGEX "^[0-9][0-9a-fx]*U$")
    list(REMOVE_DUPLICATES constants)
    list(LENGTH constants distinct_count)
    if(write_count GREATER 1 AND distinct_count LESS write_count)
      list(APPEND found ${array})
    endif()
  endforeach()
  list(TRANSFORM found REPLACE "__DOT__" ".")
  list(TRANSFORM found REPLACE "__PVT__" "")
  set(suspects ${found} PARENT_SCOPE)
endfunction()

if(verilator_version VERSION_GREATER_EQUAL 5.030 AND verilator_version VERSION_LESS 5.036)
  find_suspect_arrays(${cycle_parts})
  if(suspects)
    list(JOIN suspects ", " suspects)
    file(WRITE model/suspect_arrays.txt "${suspects}")
    message(WARNING "RTL ${name}: Verilator ${verilator_version} may simulate these arrays wrongly: "
                    "${suspects}. If two writes in one cycle go to the same element, the earlier one "
                    "may win. Write each of these arrays in an always block of its own, or use "
                    "Verilator 5.036 or later.")
  endif()
endif()
