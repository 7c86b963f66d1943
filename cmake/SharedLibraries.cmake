# The shared libraries are linked from the objects of the static one.

# Template instances of the standard library and abseil are never hidden, so a list of what to
# export is needed too.
function(onnxfold_export_only target symbols)
  if(NOT LINUX)
    return()
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${symbols}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

function(onnxfold_add_shared_library name file_name symbols)
  add_library(onnxfold_${name} SHARED $<TARGET_OBJECTS:onnxfold>)
  add_library(onnxfold::${name} ALIAS onnxfold_${name})
  set_target_properties(onnxfold_${name} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME ${file_name} LINKER_LANGUAGE CXX
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(onnxfold_${name} INTERFACE ${ONNXFOLD_PUBLIC_INCLUDES})
  onnxfold_export_only(onnxfold_${name} "${symbols}")
endfunction()

if(ONNXFOLD_BUILD_SHARED OR BUILD_SHARED_LIBS)
  onnxfold_add_shared_library(shared onnxfold
    "onnxfold_*;_ZN8onnxfold*;_ZNK8onnxfold*;_ZT[ISV]N8onnxfold*")
  target_compile_features(onnxfold_shared PUBLIC cxx_std_20)
  target_link_libraries(onnxfold_shared PUBLIC ${ONNXFOLD_PUBLIC_LIBRARIES})

  # Its users need no header or target of ONNX, protobuf or abseil.
  onnxfold_add_shared_library(c onnxfold_c "onnxfold_*")
  target_link_libraries(onnxfold_c PRIVATE ${ONNXFOLD_PUBLIC_LIBRARIES})
endif()
