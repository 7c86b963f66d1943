# pip may run in a conda environment that is not activated. Its libraries are then still the ones
# to use, and they need its compiler, which is newer than the system's.
if(SKBUILD AND EXISTS "${Python_ROOT_DIR}/conda-meta")
  list(APPEND CMAKE_PREFIX_PATH "${Python_ROOT_DIR}")
  if(NOT IS_ABSOLUTE "$ENV{CXX}")
    find_program(CMAKE_CXX_COMPILER g++ PATHS "${Python_ROOT_DIR}/bin" NO_DEFAULT_PATH)
  endif()
  if(NOT CMAKE_CXX_COMPILER)
    unset(CMAKE_CXX_COMPILER CACHE)
  endif()
endif()
