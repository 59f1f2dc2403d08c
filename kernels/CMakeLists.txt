set(instances
  mesh/instances/boxes
  mesh/instances/changes
  mesh/instances/simplices
  voxel/instances/anisotropic_conduction
  voxel/instances/anisotropic_elasticity
  voxel/instances/conduction
  voxel/instances/derivatives
  voxel/instances/elasticity
  voxel/instances/neo_hookean
  wave/instances/densities
  wave/instances/elastic_planes
  wave/instances/elastic_volumes
  wave/instances/lines
  wave/instances/planes
  wave/instances/volumes)

target_sources(fieldgrad_core PRIVATE
  device.cpp
  memory.cpp
  ndarray.cpp
  sharing.cpp
  cpu/backend.cpp
  layers/convolution_cpu.cpp
  layers/product_cpu.cpp
  material/tree.cpp
  mesh/elements.cpp
  tensor/tensor.cpp
  voxel/derivatives.cpp
  voxel/operators.cpp
  voxel/tiling_cpu.cpp
  voxel/transfer.cpp)

set(device_sources
  basis/points.cu
  cuda/backend.cu
  design/design_ops.cu
  dynamics/stages.cu
  layers/bias.cu
  layers/convolution_cuda.cu
  layers/layer_ops.cu
  layers/product_cuda.cu
  mesh/partials.cu
  tensor/axes.cu
  tensor/descent.cu
  tensor/pointwise.cu
  tensor/tallies.cu
  vector_ops.cu
  voxel/cell_fields.cu
  voxel/cell_work.cu
  voxel/level_ops.cu
  voxel/materials.cu
  voxel/rigid_ops.cu
  voxel/variation.cu
  wave/transfers.cu)
list(TRANSFORM device_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")

foreach(instance IN LISTS instances)
  cmake_path(GET instance FILENAME name)
  target_sources(fieldgrad_core PRIVATE ${instance}.cpp)
  file(CONFIGURE OUTPUT ${name}.cu CONTENT
    "#define FIELDGRAD_DEVICE_PASS\n#include \"kernels/${instance}.cpp\"  // NOLINT\n")
  list(APPEND device_sources "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu")
endforeach()
set(FIELDGRAD_DEVICE_SOURCES "${device_sources}" PARENT_SCOPE)

if(FIELDGRAD_WITH_CUDA)
  add_library(fieldgrad_cuda OBJECT ${device_sources})
  target_link_libraries(fieldgrad_cuda PRIVATE fieldgrad_options)
  # Second derivatives in double, and hexahedra with free nodes, need more registers than there are.
  foreach(name boxes changes derivatives)
    set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/${name}.cu" PROPERTIES
      COMPILE_OPTIONS -Xptxas=--disable-warnings)
  endforeach()
endif()
