find_package(GTest REQUIRED CONFIG)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(fieldgrad_test_options INTERFACE)
target_link_libraries(fieldgrad_test_options INTERFACE fieldgrad_options GTest::gmock rapidcheck)
target_compile_options(fieldgrad_test_options INTERFACE -O1)

# The tests that take a device. They run on the CPU, on a GPU if there is one, and on the emulator.
add_library(fieldgrad_device_tests OBJECT
  assembled.cpp
  autodiff/layers_test.cpp
  autodiff/network_test.cpp
  autodiff/tape_test.cpp
  design/derivatives_test.cpp
  fdrnn/propagation_test.cpp
  fdrnn/training_test.cpp
  fenn/elasticity_test.cpp
  fenn/heat_test.cpp
  fenn/homogenize_test.cpp
  fenn/large_deformation_test.cpp
  fenn/network_test.cpp
  fenn/thermoelasticity_test.cpp
  fenn/voids_test.cpp
  hidenn/basis_network_test.cpp
  hidenn/network_test.cpp
  hidenn/solve_test.cpp
  inverse/fields_test.cpp
  kernels/neo_hookean_test.cpp
  kernels/stiffness_test.cpp
  kernels/team_test.cpp
  kernels/transfer_test.cpp
  solvers/optimisers_test.cpp)
target_link_libraries(fieldgrad_device_tests PRIVATE fieldgrad_test_options)

add_executable(fieldgrad_tests
  cli/bad_input_test.cpp
  cli/classifier_test.cpp
  cli/design_test.cpp
  cli/device_test.cpp
  cli/examples_test.cpp
  cli/identify_test.cpp
  cli/mesh_test.cpp
  cli/pitfalls_test.cpp
  cli/program_test.cpp
  cli/ranks_test.cpp
  cli/separated_test.cpp
  cli/trouble_test.cpp
  cli/waves_test.cpp
  design/optimize_test.cpp
  design/stl_test.cpp
  fdrnn/accuracy_test.cpp
  fdrnn/classifier_test.cpp
  fdrnn/cells_test.cpp
  fdrnn/gathers_test.cpp
  fdrnn/inversion_test.cpp
  fenn/convergence_test.cpp
  fenn/learning_test.cpp
  hidenn/adapt_test.cpp
  hidenn/axis_test.cpp
  hidenn/convolution_test.cpp
  hidenn/pitfalls_test.cpp
  hidenn/separated_test.cpp
  inverse/constants_test.cpp
  inverse/maps_test.cpp
  model/connectivity_test.cpp
  model/values_test.cpp
  solvers/solvers_test.cpp)
target_link_libraries(fieldgrad_tests PRIVATE
  fieldgrad_device_tests fieldgrad_test_options fieldgrad GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(fieldgrad_tests PRIVATE
  FIELDGRAD_PROGRAM="$<TARGET_FILE:fieldgrad_program>" FIELDGRAD_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(fieldgrad_tests fieldgrad_program)
foreach(folder io surrogate/dynamics surrogate/fields surrogate/iteration surrogate/material)
  add_subdirectory(${folder})
endforeach()
gtest_discover_tests(fieldgrad_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

if(FIELDGRAD_WITH_CUDA)
  add_subdirectory(emulator)
  add_dependencies(fieldgrad_tests fieldgrad_emulated)
endif()
if(TARGET fieldgrad_mpi AND MPIEXEC_EXECUTABLE)
  set_source_files_properties(cli/ranks_test.cpp PROPERTIES
    COMPILE_DEFINITIONS FIELDGRAD_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()

add_test(NAME Package.BuildsAndRunsTheExamplesOutsideTheCheckout
  COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh" "${CMAKE_COMMAND}" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}")
add_test(NAME Program.WritesWhatVtkAndNumpyRead
  COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/cli/read_results.py" $<TARGET_FILE:fieldgrad_program> "${PROJECT_SOURCE_DIR}/examples")
set_tests_properties(Program.WritesWhatVtkAndNumpyRead PROPERTIES SKIP_RETURN_CODE 77)
