weft_add_program(own_routing SOURCES two_choices.cpp)
