# weft_plant_in_module(VARIABLE FOLDER MODULE FILE RIGHT WRONG)
#
# Sets VARIABLE to weft_verilate's TOP, SOURCES and SEARCH for a shipped module in which one file has
# the text RIGHT changed to WRONG. That copy is kept in FOLDER, which is searched first.
function(weft_plant_in_module variable folder module file right wrong)
  weft_plant(${WEFT_RTL_DIR}/${file} ${folder}/${file} "${right}" "${wrong}")
  set(top ${WEFT_RTL_DIR}/${module}.sv)
  if(file STREQUAL ${module}.sv)
    set(top ${folder}/${file})
  endif()
  set(${variable} TOP ${module} SOURCES ${top} SEARCH ${folder} ${WEFT_RTL_DIR} PARENT_SCOPE)
endfunction()
