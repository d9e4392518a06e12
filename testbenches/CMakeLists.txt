pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET GLOBAL libpcap)
find_file(WEFT_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, which every report.html embeds")

# Dependencies point up this list only.
weft_add_layer(harness testbenches/harness LAYERS fabric traffic
               PRIVATELY tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
weft_add_layer(traces testbenches/traces LAYERS harness PRIVATELY PkgConfig::Pcap)
weft_add_layer(report testbenches/report LAYERS traces PRIVATELY nlohmann_json::nlohmann_json)
weft_add_layer(studies testbenches/studies LAYERS report PRIVATELY nlohmann_json::nlohmann_json)
weft_add_layer(cli testbenches/cli LAYERS studies PRIVATELY CLI11::CLI11)
set_source_files_properties(harness/result_json.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

# A report is one file that needs no network, so the program carries its style and scripts.
function(weft_read_asset variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(all "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    string(APPEND all "${text}\n")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

set(web ${CMAKE_CURRENT_SOURCE_DIR}/report/web)
weft_read_asset(WEFT_STYLE ${web}/report.css)
weft_read_asset(WEFT_SCRIPT ${WEFT_CHART_JS} ${web}/charts.js ${web}/topology.js)
configure_file(report/assets.cpp.in assets.cpp @ONLY)
target_sources(weft_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
