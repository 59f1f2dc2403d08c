# What every source file of the project is compiled with.
add_library(fieldgrad_options INTERFACE)
target_include_directories(fieldgrad_options INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(fieldgrad_options INTERFACE
  Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(fieldgrad_options INTERFACE
  EIGEN_DONT_PARALLELIZE
  FIELDGRAD_VERSION="${PROJECT_VERSION}"
  $<$<BOOL:${FIELDGRAD_WITH_CUDA}>:FIELDGRAD_WITH_CUDA>)

# Nothing reads errno or floating-point traps, and allowing for them would stop vectorisation.
# Wide vectors are passed only to functions that are inlined, so their ABI does not matter.
set(cxx_options -Wall -Wextra -Wshadow -Wno-psabi
  -ffp-contract=fast -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  list(APPEND cxx_options -Wno-maybe-uninitialized)  # False alarms in inlined Eigen.
endif()
set(cuda_options -Xcompiler=-Wall,-Wextra -Xfatbin=-compress-all)
if(FIELDGRAD_STRICT)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options -Werror=all-warnings -Xptxas=-warn-spills)
endif()
target_compile_options(fieldgrad_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
