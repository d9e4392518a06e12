add_executable(own_memory main.cpp)
target_link_libraries(own_memory PRIVATE weft::harness)
