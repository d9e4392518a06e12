# What the program carries, so that it needs no file beside it: its version, the style and scripts
# of a report, the modules of a replay bench, the completion scripts and the shipped scenarios.

set_source_files_properties(testbenches/harness/src/result_json.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

function(weft_embed_report_assets)
  find_file(WEFT_CHART_JS chart.min.js REQUIRED
            PATH_SUFFIXES lib/node_modules/chart.js/dist share/javascript/chart.js
            DOC "Chart.js 3, which every report.html embeds")
  set(web ${PROJECT_SOURCE_DIR}/tools/report/web)
  set(scripts ${WEFT_CHART_JS} ${web}/charts.js ${web}/timeline.js ${web}/topology.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web}/report.css ${scripts})
  file(READ ${web}/report.css WEFT_STYLE)
  set(WEFT_SCRIPT "")
  foreach(path IN LISTS scripts)
    file(READ ${path} text)
    string(APPEND WEFT_SCRIPT "${text}\n")
  endforeach()
  configure_file(tools/report/src/assets.cpp.in embedded/assets.cpp @ONLY)
  target_sources(weft_report PRIVATE ${PROJECT_BINARY_DIR}/embedded/assets.cpp)
endfunction()

function(weft_embed_replay_modules)
  set(path ${PROJECT_SOURCE_DIR}/testbenches/cosim/replay_modules.sv)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} WEFT_REPLAY_MODULES)
  configure_file(testbenches/cosim/src/vectors/replay_modules.cpp.in embedded/replay_modules.cpp @ONLY)
  target_sources(weft_cosim PRIVATE ${PROJECT_BINARY_DIR}/embedded/replay_modules.cpp)
endfunction()

function(weft_embed_completion_scripts)
  set(WEFT_SCRIPTS "")
  foreach(shell IN ITEMS bash fish zsh)
    set(path ${PROJECT_SOURCE_DIR}/tools/cli/completion/weft.${shell})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(APPEND WEFT_SCRIPTS "      {\"${shell}\", R\"script(${text})script\"},\n")
  endforeach()
  configure_file(tools/cli/src/completion_scripts.cpp.in embedded/completion_scripts.cpp @ONLY)
  target_sources(weft_cli PRIVATE ${PROJECT_BINARY_DIR}/embedded/completion_scripts.cpp)
endfunction()

function(weft_embed_scenarios)
  set(WEFT_FILES "")
  foreach(path IN LISTS WEFT_SCENARIO_FILES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${WEFT_SCENARIO_DIR}/${path})
    file(READ ${WEFT_SCENARIO_DIR}/${path} bytes HEX)  # as text, it would lose carriage returns
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND WEFT_FILES "      {\"${path}\", \"${bytes}\"sv},\n")
  endforeach()
  configure_file(tools/cli/src/shipped_files.cpp.in embedded/shipped_files.cpp @ONLY)
  target_sources(weft_cli PRIVATE ${PROJECT_BINARY_DIR}/embedded/shipped_files.cpp)
endfunction()

# The scenarios that this build can run, and their inputs.
set(WEFT_SCENARIO_DIR ${PROJECT_SOURCE_DIR}/testbenches/scenarios)
file(GLOB_RECURSE WEFT_SCENARIO_FILES CONFIGURE_DEPENDS RELATIVE ${WEFT_SCENARIO_DIR}
     ${WEFT_SCENARIO_DIR}/*)
list(FILTER WEFT_SCENARIO_FILES EXCLUDE REGEX "(^|/)[.#]|~$")  # what editors leave
if(NOT WEFT_HAS_VERILATOR)
  list(FILTER WEFT_SCENARIO_FILES EXCLUDE REGEX "^rtl/")
endif()

weft_embed_report_assets()
weft_embed_replay_modules()
weft_embed_completion_scripts()
weft_embed_scenarios()
