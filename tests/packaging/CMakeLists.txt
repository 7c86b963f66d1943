# A runtime that builds an ONNX of its own, renamed and on lite protobuf, and fetches onnxfold.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
include(FetchContent)

set(ONNX_NAMESPACE parent_onnx CACHE STRING "")
set(ONNX_USE_LITE_PROTO ON CACHE BOOL "")
set(ONNX_USE_PROTOBUF_SHARED_LIBS ON CACHE BOOL "")
find_package(Protobuf CONFIG REQUIRED)
FetchContent_Declare(onnx URL ${ONNX_ARCHIVE} EXCLUDE_FROM_ALL)
FetchContent_Declare(onnxfold GIT_REPOSITORY ${ONNXFOLD_URL} GIT_TAG ${ONNXFOLD_COMMIT})
FetchContent_MakeAvailable(onnx onnxfold)

add_executable(custom_rule ${onnxfold_SOURCE_DIR}/examples/custom_rule.cc)
target_link_libraries(custom_rule PRIVATE onnxfold::onnxfold)
