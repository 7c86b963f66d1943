find_package(CLI11 CONFIG REQUIRED)
find_package(inja CONFIG REQUIRED)
find_package(miniz CONFIG REQUIRED)
# Only the header: the library is opened at run time.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h
  PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cc)
add_library(onnxfold_runtime STATIC ${runtime_sources})
target_include_directories(onnxfold_runtime SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(onnxfold_runtime PUBLIC onnxfold onnxfold_internal absl::time
  PRIVATE ${CMAKE_DL_LIBS})

file(GLOB verify_sources CONFIGURE_DEPENDS verify/*.cc)
add_library(onnxfold_verify STATIC ${verify_sources})
target_link_libraries(onnxfold_verify PUBLIC onnxfold_runtime
  PRIVATE miniz::miniz nlohmann_json::nlohmann_json)
target_precompile_headers(onnxfold_verify PRIVATE ${ONNXFOLD_COMMON_HEADERS})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(onnxfold_cli ${cli_sources})
set_target_properties(onnxfold_cli PROPERTIES OUTPUT_NAME onnxfold)
target_link_libraries(onnxfold_cli PRIVATE onnxfold_verify CLI11::CLI11 nlohmann_json::nlohmann_json)

file(GLOB report_sources CONFIGURE_DEPENDS html/*.cc text/*.cc)
onnxfold_embed(templates "" ${CMAKE_CURRENT_SOURCE_DIR}/*/templates/*)
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@templates@" @ONLY)
target_sources(onnxfold_cli PRIVATE ${report_sources})
target_include_directories(onnxfold_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(onnxfold_cli PRIVATE pantor::inja utf8_range::utf8_validity)

find_path(RHASH_INCLUDE_DIR rhash.h REQUIRED)
find_library(RHASH_LIBRARY rhash REQUIRED)
file(GLOB zoo_sources CONFIGURE_DEPENDS zoo/*.cc)
target_sources(onnxfold_cli PRIVATE ${zoo_sources})
target_include_directories(onnxfold_cli SYSTEM PRIVATE ${RHASH_INCLUDE_DIR})
target_link_libraries(onnxfold_cli PRIVATE ${RHASH_LIBRARY})

target_precompile_headers(onnxfold_cli PRIVATE ${ONNXFOLD_COMMON_HEADERS} <CLI/CLI.hpp>
  <nlohmann/json.hpp>)

if(ONNXFOLD_BUILD_SHARED)
  add_subdirectory(benchmarks/callers)
endif()

if(ONNXFOLD_FIRST_HEADER)
  target_precompile_headers(onnxfold_runtime PRIVATE ${ONNXFOLD_FIRST_HEADER})
endif()
