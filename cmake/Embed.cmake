# Sets the variable named `into` to C++ initializers, `type{"name", "text"},` for each file that
# matches. A file is named without its extension.
function(onnxfold_embed into type glob)
  file(GLOB files CONFIGURE_DEPENDS ${glob})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(initializers "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND initializers "${type}{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(${into} "${initializers}" PARENT_SCOPE)
endfunction()
