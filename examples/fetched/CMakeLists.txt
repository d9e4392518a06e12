# Builds Weft from its repository, with no installed package.
cmake_minimum_required(VERSION 3.21)
project(fetched LANGUAGES CXX)

if(NOT TARGET weft::harness)
  set(WEFT_URL "" CACHE STRING "Weft's git repository")
  set(WEFT_TAG main CACHE STRING "Its branch, tag or commit")
  if(NOT WEFT_URL)
    message(FATAL_ERROR "Say where Weft's repository is, with -DWEFT_URL=URL")
  endif()
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_TAG})
  FetchContent_MakeAvailable(weft)
endif()

add_executable(fetched main.cpp)
target_link_libraries(fetched PRIVATE weft::harness)

enable_testing()
add_test(NAME Example.Fetched COMMAND fetched ${PROJECT_SOURCE_DIR}/incast.toml)
