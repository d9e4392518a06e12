# Each CMake target of release 0.1 still links every library that it provided in 0.1.

weft_add_interface(studies)
target_link_libraries(weft_studies_interface INTERFACE weft::sizing weft::sweep weft::regression)
target_link_libraries(weft_transport_interface INTERFACE weft::link)
target_link_libraries(weft_fabric_interface INTERFACE weft::network weft::formats)
target_link_libraries(weft_traffic_interface INTERFACE weft::workloads)
target_link_libraries(weft_cosim_interface INTERFACE weft::traces)
