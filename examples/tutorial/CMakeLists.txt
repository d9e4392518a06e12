cmake_minimum_required(VERSION 3.21)
project(tutorial LANGUAGES CXX)

find_package(weft 0.1 REQUIRED)

weft_add_program(my_weft
  RTL stage BLOCK link TOP register_stage SOURCES register_stage.sv)
