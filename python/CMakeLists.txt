find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS
  bindings/arrays.cpp
  bindings/calls.cpp
  bindings/classifier.cpp
  bindings/design.cpp
  bindings/learning.cpp
  bindings/material.cpp
  bindings/module.cpp
  bindings/neural_ode.cpp
  bindings/operations.cpp
  bindings/separated.cpp
  bindings/statement.cpp
  bindings/surrogate.cpp
  bindings/tasks.cpp)
target_link_libraries(_native PRIVATE
  fieldgrad_options fieldgrad_job fieldgrad nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _native DESTINATION fieldgrad ${in_wheel})
install(TARGETS fieldgrad_program DESTINATION "fieldgrad/${CMAKE_INSTALL_BINDIR}" ${in_wheel})
install(TARGETS fieldgrad LIBRARY DESTINATION "fieldgrad/${CMAKE_INSTALL_LIBDIR}" ${in_wheel} NAMELINK_SKIP)
