# A parent project's own targets come first, since a program can hold only one ONNX and one protobuf.

# Sets `result` to the first of the remaining arguments that is a target, finding `package` if none is.
function(onnxfold_find result package)
  foreach(attempt IN ITEMS as_it_is after_finding)
    foreach(candidate IN LISTS ARGN)
      if(TARGET ${candidate})
        set(${result} ${candidate} PARENT_SCOPE)
        return()
      endif()
    endforeach()
    find_package(${package} CONFIG REQUIRED)
  endforeach()
  message(FATAL_ERROR "${package} was found, but has no target ${ARGV2}")
endfunction()

onnxfold_find(absl_target absl absl::statusor)
onnxfold_find(onnx_target ONNX ONNX::onnx onnx)
onnxfold_find(onnx_proto_target ONNX ONNX::onnx_proto onnx_proto)
onnxfold_find(eigen_target Eigen3 Eigen3::Eigen)
onnxfold_find(json_target nlohmann_json nlohmann_json::nlohmann_json)
onnxfold_find(rapidjson_target RapidJSON RapidJSON)

# ONNX's targets carry ONNX_NAMESPACE, and mostly the protobuf, lite or full, that they were
# generated for. An installed ONNX may leave that out.
get_target_property(onnx_links ${onnx_proto_target} INTERFACE_LINK_LIBRARIES)
if(onnx_links MATCHES "libprotobuf")
  set(protobuf_target "")
elseif(ONNX_USE_LITE_PROTO)
  onnxfold_find(protobuf_target Protobuf protobuf::libprotobuf-lite)
else()
  onnxfold_find(protobuf_target Protobuf protobuf::libprotobuf)
endif()

set(ONNXFOLD_PUBLIC_LIBRARIES ${onnx_target} ${onnx_proto_target} ${protobuf_target}
  ${absl_target} absl::status absl::flat_hash_map absl::flat_hash_set absl::hash
  absl::inlined_vector absl::str_format absl::strings)
set(ONNXFOLD_HEADER_LIBRARIES ${eigen_target} ${json_target} ${rapidjson_target})
