# A project of its own, as yours would be:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH="/where/onnxfold/is;/its/dependencies"
cmake_minimum_required(VERSION 3.25)
project(onnxfold_examples LANGUAGES C CXX)

if(NOT TARGET onnxfold::onnxfold)
  find_package(onnxfold 0.1 CONFIG REQUIRED)
endif()
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h
  PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)

add_executable(loader loader.cc)
target_include_directories(loader SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(loader PRIVATE onnxfold::onnxfold ${ONNXRUNTIME_LIBRARY})

add_executable(custom_rule custom_rule.cc)
target_link_libraries(custom_rule PRIVATE onnxfold::onnxfold)

if(TARGET onnxfold::c)
  add_executable(c_caller c_caller.c)
  target_link_libraries(c_caller PRIVATE onnxfold::c)
endif()
