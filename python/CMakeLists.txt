find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The package is whole in the build tree too, for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/onnxfold)
file(GLOB python_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  onnxfold/*.py onnxfold/*.pyi onnxfold/py.typed)
foreach(source IN LISTS python_sources)
  configure_file(${source} ${source} COPYONLY)
endforeach()

nanobind_add_module(onnxfold_python NB_SUPPRESS_WARNINGS NOMINSIZE native.cc)
set_target_properties(onnxfold_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
target_link_libraries(onnxfold_python PRIVATE onnxfold_verify nlohmann_json::nlohmann_json)
onnxfold_export_only(onnxfold_python PyInit__native)
add_custom_command(TARGET onnxfold_python POST_BUILD BYPRODUCTS ${package}/options.py
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${package}
    ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_options.py ${package}/options.py
  VERBATIM)

install(TARGETS onnxfold_python DESTINATION onnxfold COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/options.py DESTINATION onnxfold COMPONENT python EXCLUDE_FROM_ALL)
