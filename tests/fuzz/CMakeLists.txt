function(onnxfold_add_fuzzer name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE onnxfold onnxfold_internal)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_precompile_headers(${name} PRIVATE ${ONNXFOLD_FIRST_HEADER})
endfunction()

# The paths through the mutator are not coverage.
add_library(fuzz_mutator STATIC EXCLUDE_FROM_ALL mutator.cc random_protos.cc)
target_link_libraries(fuzz_mutator PRIVATE onnxfold onnxfold_internal)
target_compile_options(fuzz_mutator PRIVATE -O0 -fno-sanitize=all)

onnxfold_add_fuzzer(fuzz_loader loader.cc)
onnxfold_add_fuzzer(fuzz_pipeline pipeline.cc)
target_link_libraries(fuzz_pipeline PRIVATE fuzz_mutator)
