function(onnxfold_add_fuzzer name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE onnxfold onnxfold_internal)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_precompile_headers(${name} PRIVATE ${ONNXFOLD_FIRST_HEADER})
endfunction()

onnxfold_add_fuzzer(fuzz_loader loader.cc)
onnxfold_add_fuzzer(fuzz_pipeline pipeline.cc mutator.cc random_protos.cc)
# The paths through the mutator are not coverage.
set_source_files_properties(mutator.cc random_protos.cc
  PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
