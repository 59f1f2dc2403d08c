cmake_minimum_required(VERSION 3.24)
project(fieldgrad VERSION 0.3.0 LANGUAGES CXX
  DESCRIPTION "Finite elements on voxels as convolutions, on the GPU and the CPU")

option(FIELDGRAD_CUDA "Build the GPU path if a CUDA toolkit is found" ON)
option(FIELDGRAD_TESTS "Build the tests and the benchmarks" OFF)
option(FIELDGRAD_STRICT "Make warnings, and register spills in tuned kernels, errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
include(cmake/cuda.cmake)
include(cmake/options.cmake)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(muparser REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# All plain C++. The library adds the GPU's kernels to it, and the tests their emulated twins.
add_library(fieldgrad_core OBJECT)
target_link_libraries(fieldgrad_core PRIVATE fieldgrad_options muparser::muparser)
foreach(folder kernels model autodiff solvers io physics inverse fenn hidenn basis fdrnn fdrnn/analog design
    surrogate/dynamics surrogate/fields surrogate/iteration surrogate/material)
  add_subdirectory(${folder})
endforeach()

add_library(fieldgrad SHARED)
add_library(fieldgrad::fieldgrad ALIAS fieldgrad)
target_link_libraries(fieldgrad PRIVATE fieldgrad_core)
target_link_options(fieldgrad PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions)
target_compile_features(fieldgrad PUBLIC cxx_std_20)
target_include_directories(fieldgrad PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(fieldgrad PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(FIELDGRAD_WITH_CUDA)
  target_link_libraries(fieldgrad PRIVATE fieldgrad_cuda)
endif()

add_subdirectory(job)
add_subdirectory(cli)
include(cmake/mpi.cmake)
include(cmake/install.cmake)
if(SKBUILD)
  add_subdirectory(python)
endif()

if(FIELDGRAD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
