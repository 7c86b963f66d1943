# Designated initializers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# At -O2, GCC takes the unused part of an absl::InlinedVector for a value that is read.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
# So that a precompiled header from ccache stays valid when a header is only touched.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Each shared library costs start-up time, and abseil is about ninety of them.
add_link_options($<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

if(ONNXFOLD_SANITIZE)
  # abseil's hash map does not compile under GCC's three null checks.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all
      -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
elseif(ONNXFOLD_SANITIZE_THREADS)
  set(sanitizers -fsanitize=thread)
else()
  set(sanitizers "")
endif()
if(sanitizers)
  add_compile_options(${sanitizers})
  # As a precompiled header, since GCC ignores one that follows a forced include.
  set(ONNXFOLD_FIRST_HEADER ${CMAKE_CURRENT_LIST_DIR}/prebuilt_abseil.h)
  add_link_options(${sanitizers})
endif()

if(ONNXFOLD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
