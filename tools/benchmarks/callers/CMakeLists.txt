# Built only for tools/bench.
add_executable(cpp_caller EXCLUDE_FROM_ALL cpp_caller.cc)
target_link_libraries(cpp_caller PRIVATE onnxfold::onnxfold)

add_executable(c_caller EXCLUDE_FROM_ALL c_caller.cc)
target_compile_features(c_caller PRIVATE cxx_std_20)
target_link_libraries(c_caller PRIVATE onnxfold::c)
