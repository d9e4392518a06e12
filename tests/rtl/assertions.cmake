# An assertion that fires must fail both a bench and a run. This DMA engine has a planted bug: it
# does not count the tags that it frees. Its assertions find that a cycle before any output is
# wrong.
weft_plant_in_module(sources ${CMAKE_CURRENT_BINARY_DIR}/planted/miscounting dma_engine
                     dma_engine.sv " - CountBits'(retires)" "")
weft_add_program(weft_asserting_rtl RTL miscounting BLOCK dma_engine ${sources})
target_link_libraries(rtl_bench PRIVATE weft_asserting_rtl_miscounting)

function(weft_expect_assertion test)
  add_test(NAME Assertions.${test} COMMAND sh -c [["$@" 2>&1; echo "status $?"]] - ${ARGN})
  set_tests_properties(Assertions.${test} PROPERTIES PASS_REGULAR_EXPRESSION
                       "ring_has_count.*an assertion failed.* at dma_engine.sv:[0-9]+.*status 1\n")
endfunction()

weft_expect_assertion(FailABench $<TARGET_FILE:rtl_bench> miscounting)
foreach(mode IN ITEMS shadow replace)
  weft_expect_assertion(FailARun/${mode} $<TARGET_FILE:weft_asserting_rtl> run
                        ${PROJECT_SOURCE_DIR}/testbenches/scenarios/rtl/dma_engine.toml
                        --set rtl.dma.mode=${mode} --set rtl.dma.window=0)
endforeach()
