add_executable(own_sc_main main.cpp)
target_link_libraries(own_sc_main PRIVATE weft::harness)
