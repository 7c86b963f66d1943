include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/onnxfold)
install(DIRECTORY include/onnxfold TYPE INCLUDE COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)
install(TARGETS onnxfold EXPORT onnxfoldTargets COMPONENT library)
if(TARGET onnxfold_shared)
  install(TARGETS onnxfold_shared EXPORT onnxfoldTargets COMPONENT library)
  install(TARGETS onnxfold_c EXPORT onnxfoldCTargets COMPONENT library)
  install(EXPORT onnxfoldCTargets NAMESPACE onnxfold:: DESTINATION ${package_dir} COMPONENT library)
endif()
install(EXPORT onnxfoldTargets NAMESPACE onnxfold:: DESTINATION ${package_dir} COMPONENT library)

configure_package_config_file(cmake/onnxfoldConfig.cmake.in onnxfoldConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(onnxfoldConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/onnxfoldConfig.cmake
  ${PROJECT_BINARY_DIR}/onnxfoldConfigVersion.cmake DESTINATION ${package_dir} COMPONENT library)

if(TARGET onnxfold_cli)
  if(SKBUILD)
    set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  endif()
  install(TARGETS onnxfold_cli COMPONENT command)
endif()
