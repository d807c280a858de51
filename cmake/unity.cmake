# Compiles each folder of a target as one unit, since most of a file's time goes into the headers that it shares with
# its neighbours. So names that are local to a file must be unique in its folder.
# -DSTEPSIM_UNITY=OFF compiles file by file, which rebuilds a single file sooner.
option(STEPSIM_UNITY "Compile each folder as one unit" ON)

function(stepsim_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${STEPSIM_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    cmake_path(GET folder PARENT_PATH parent)
    cmake_path(GET parent FILENAME parent_name)
    string(MAKE_C_IDENTIFIER "${parent_name}_${name}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
