# Writes a source file that lists the schemas of ONNX's own domain, as the headers of `onnx_target`
# declare them, and appends it to the list named `into`.
function(onnxfold_list_schemas onnx_target into)
  get_target_property(folders ${onnx_target} INTERFACE_INCLUDE_DIRECTORIES)
  string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^>]*)>" "\\1" folders "${folders}")
  find_file(header onnx/defs/operator_sets.h PATHS ${folders} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "GetOpSchema<[A-Z_]+\\(Onnx, [0-9]+, [A-Za-z0-9]+\\)>" calls "${text}")
  list(TRANSFORM calls REPLACE ".* ([0-9]+), ([A-Za-z0-9]+).*"
    "SchemaSource{\"\\2\", \\1, pb::GetOpSchema<pb::\\2_Onnx_ver\\1>},")
  list(JOIN calls "\n" entries)
  configure_file(${PROJECT_SOURCE_DIR}/src/io/schema_sources.cc.in schema_sources.cc @ONLY)
  set(${into} ${${into}} ${CMAKE_CURRENT_BINARY_DIR}/schema_sources.cc PARENT_SCOPE)
endfunction()
