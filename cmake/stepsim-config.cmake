# What find_package(stepsim) reads. It defines the target stepsim::stepsim.
if(NOT TARGET stepsim::stepsim)
  enable_language(C)  # FindHDF5 needs it.
  include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
endif()
