include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jetpinn)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(target jetpinn_inference jetpinn)
  install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target}-targets NAMESPACE jetpinn:: DESTINATION ${package_folder})
endforeach()
if(JETPINN_BUILD_PROGRAMS)
  install(TARGETS ${jetpinn_programs})
  install(DIRECTORY apps/flows/ DESTINATION share/jetpinn FILES_MATCHING PATTERN *.csv)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(kokkos_hint ${Kokkos_DIR})
if(JETPINN_INSTALL_KOKKOS)
  # In a folder of its own, where no other project finds it by accident.
  install(DIRECTORY ${Kokkos_DIR}/../../../ DESTINATION ${CMAKE_INSTALL_LIBDIR}/jetpinn/kokkos
    USE_SOURCE_PERMISSIONS)
  set(kokkos_hint "\${CMAKE_CURRENT_LIST_DIR}/../../jetpinn/kokkos")
endif()
configure_package_config_file(cmake/jetpinnConfig.cmake.in jetpinnConfig.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(jetpinnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/KokkosSources.cmake ${PROJECT_BINARY_DIR}/jetpinnConfig.cmake
  ${PROJECT_BINARY_DIR}/jetpinnConfigVersion.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  string(JOIN - CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR} ${JETPINN_ARCH})
  include(CPack)
endif()
