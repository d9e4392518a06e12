# Dependencies point up this list only.
weft_add_layer(harness testbenches/harness LAYERS fabric traffic
               PRIVATELY tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
weft_add_layer(studies testbenches/studies LAYERS harness)
weft_add_layer(cli testbenches/cli LAYERS studies PRIVATELY CLI11::CLI11)
set_source_files_properties(harness/result_json.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
