include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jetpinn)
install(TARGETS jetpinn EXPORT jetpinnTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT jetpinnTargets NAMESPACE jetpinn:: DESTINATION ${package_folder})
configure_package_config_file(cmake/jetpinnConfig.cmake.in jetpinnConfig.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(jetpinnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/jetpinnConfig.cmake
  ${PROJECT_BINARY_DIR}/jetpinnConfigVersion.cmake DESTINATION ${package_folder})
