cmake_minimum_required(VERSION 3.25)
include(cmake/CondaForPip.cmake)
project(onnxfold VERSION 0.1.0 DESCRIPTION "An ONNX graph optimizer" LANGUAGES CXX)

option(ONNXFOLD_BUILD_TOOLS "Build the command" ${PROJECT_IS_TOP_LEVEL})
option(ONNXFOLD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ONNXFOLD_BUILD_SHARED "Also build the shared libraries" ${PROJECT_IS_TOP_LEVEL})
option(ONNXFOLD_BUILD_PYTHON "Build the Python module" OFF)
option(ONNXFOLD_INSTALL "Make rules to install the package" ${PROJECT_IS_TOP_LEVEL})
option(ONNXFOLD_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(ONNXFOLD_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(ONNXFOLD_FUZZ "Instrument the code for libFuzzer, which needs Clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The same objects go into the libraries, the command and the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
include(GNUInstallDirs)
include(cmake/CompileOptions.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/ListSchemas.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc passes/*.cc)
onnxfold_list_schemas(${onnx_target} sources)
onnxfold_embed(profiles BuiltInProfile ${PROJECT_SOURCE_DIR}/targets/*.json)
configure_file(src/target/built_in.cc.in built_in_profiles.cc @ONLY)
list(APPEND sources ${PROJECT_BINARY_DIR}/built_in_profiles.cc)
set(ONNXFOLD_PUBLIC_INCLUDES
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(onnxfold STATIC ${sources})
add_library(onnxfold::static ALIAS onnxfold)
set_target_properties(onnxfold PROPERTIES EXPORT_NAME static)
target_compile_features(onnxfold PUBLIC cxx_std_20)
target_include_directories(onnxfold PUBLIC ${ONNXFOLD_PUBLIC_INCLUDES})
set_source_files_properties(src/api/onnxfold.cc
  PROPERTIES COMPILE_DEFINITIONS ONNXFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(onnxfold PUBLIC ${ONNXFOLD_PUBLIC_LIBRARIES}
  PRIVATE "$<BUILD_INTERFACE:onnxfold_internal;${ONNXFOLD_HEADER_LIBRARIES}>")

# The headers under src/ and passes/, for the project's own code.
add_library(onnxfold_internal INTERFACE)
target_include_directories(onnxfold_internal INTERFACE src ${PROJECT_SOURCE_DIR})

include(cmake/SharedLibraries.cmake)
if(BUILD_SHARED_LIBS)
  set(ONNXFOLD_DEFAULT_KIND shared)
  add_library(onnxfold::onnxfold ALIAS onnxfold_shared)
else()
  set(ONNXFOLD_DEFAULT_KIND static)
  add_library(onnxfold::onnxfold ALIAS onnxfold)
endif()

# Parsing these is most of the time that a typical file takes to compile.
set(ONNXFOLD_COMMON_HEADERS ${ONNXFOLD_FIRST_HEADER}
  <algorithm> <deque> <filesystem> <functional> <map> <ranges> <variant>
  <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
  <absl/container/inlined_vector.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <absl/strings/str_format.h> <onnxfold/rewrite/match.h> <onnxfold/rewrite/rule.h>)
set(CMAKE_PCH_PROLOGUE "") # It would make system headers of ours, and hide their warnings.
target_precompile_headers(onnxfold PRIVATE ${ONNXFOLD_COMMON_HEADERS})

if(ONNXFOLD_BUILD_TOOLS OR ONNXFOLD_BUILD_TESTS OR ONNXFOLD_BUILD_PYTHON)
  add_subdirectory(tools)
endif()
if(ONNXFOLD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ONNXFOLD_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(ONNXFOLD_INSTALL)
  include(cmake/Install.cmake)
endif()
