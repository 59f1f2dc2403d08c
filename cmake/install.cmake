include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/fieldgrad")

file(RELATIVE_PATH program_to_library "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(fieldgrad_program PROPERTIES INSTALL_RPATH "$ORIGIN/${program_to_library}")

install(TARGETS fieldgrad_program)
install(TARGETS fieldgrad EXPORT fieldgrad)
install(DIRECTORY include/fieldgrad TYPE INCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)
# The library's dependencies are all private, so its targets are the whole package.
install(EXPORT fieldgrad NAMESPACE fieldgrad:: FILE fieldgradConfig.cmake
  DESTINATION "${package_folder}")
write_basic_package_version_file(fieldgradConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/fieldgradConfigVersion.cmake" DESTINATION "${package_folder}")
