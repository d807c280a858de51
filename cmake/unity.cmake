# Compiles each folder of a target as one unit, since most of a file's time goes into the headers that it shares with
# its neighbours. So names that are local to a file must be unique in its folder. A subfolder of up to four source files
# joins its parent.
# -DSTEPSIM_UNITY=OFF compiles file by file, which rebuilds a single file sooner.
option(STEPSIM_UNITY "Compile each folder as one unit" ON)

function(stepsim_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${STEPSIM_UNITY} UNITY_BUILD_MODE GROUP)
  # A unit includes source files, which clang-tidy refuses anywhere else.
  set_property(TARGET ${target} PROPERTY UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    file(GLOB neighbours ${folder}/*.cpp)
    list(LENGTH neighbours count)
    if(count LESS_EQUAL 4 AND folder MATCHES "/sim/[a-z_]+/[a-z_]+$")
      cmake_path(GET folder PARENT_PATH folder)
    endif()
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
