# Designated initializers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

if(ONNXFOLD_SANITIZE)
  # abseil's hash map does not compile under GCC's three null checks.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all
      -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
  add_compile_options(${sanitizers} -D_GLIBCXX_ASSERTIONS
                      "SHELL:-include ${CMAKE_CURRENT_LIST_DIR}/prebuilt_abseil.h")
  add_link_options(${sanitizers})
endif()
