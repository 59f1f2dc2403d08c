find_package(nlohmann_json 3 REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
find_file(FIELDGRAD_FONT DejaVuSans.ttf REQUIRED
  PATHS /usr/share/fonts /usr/local/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF truetype fonts
  DOC "The TrueType font that is embedded for the lettering of pictures")

target_sources(fieldgrad_core PRIVATE
  file.cpp
  model_file.cpp
  npy.cpp
  point_grid.cpp
  safetensors.cpp
  sound_mesh.cpp
  stl.cpp
  vti.cpp
  vtk_file.cpp
  vtu.cpp
  wav.cpp
  gmsh/contents.cpp
  gmsh/element_types.cpp
  gmsh/nodes.cpp
  gmsh/read_gmsh.cpp
  gmsh/scanner.cpp
  gmsh/version_2.cpp
  gmsh/version_4.cpp
  gmsh/write_gmsh.cpp
  image/channels.cpp
  image/image.cpp
  image/metaimage.cpp
  image/metaimage_header.cpp
  image/png.cpp
  image/raw.cpp
  image/slices.cpp
  image/tiff.cpp
  image/tiff_description.cpp
  image/tiff_file.cpp
  picture/axis.cpp
  picture/body.cpp
  picture/canvas.cpp
  picture/colour_scale.cpp
  picture/curve.cpp
  picture/directional.cpp
  picture/dots.cpp
  picture/facets.cpp
  picture/field.cpp
  picture/gather.cpp
  picture/lettering.cpp
  picture/marks.cpp
  picture/mesh.cpp
  picture/radial_surface.cpp
  picture/raster.cpp
  picture/ray_cast.cpp
  picture/section.cpp
  picture/surface.cpp
  picture/ticks.cpp
  segy/layout.cpp
  segy/model.cpp
  segy/read_segy.cpp
  segy/samples.cpp
  segy/scalars.cpp
  segy/write_segy.cpp
  table/cells.cpp
  table/columns.cpp
  table/decimal_mark.cpp
  table/head.cpp
  table/lines.cpp
  table/names.cpp
  table/read_points.cpp
  table/read_table.cpp
  table/rows.cpp
  table/write_table.cpp)
target_link_libraries(fieldgrad_core PRIVATE
  nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF ZLIB::ZLIB "${SNDFILE_LIBRARY}")
target_include_directories(fieldgrad_core SYSTEM PRIVATE "${SNDFILE_INCLUDE_DIR}" "${STB_INCLUDE_DIR}")
set_source_files_properties(picture/lettering.cpp TARGET_DIRECTORY fieldgrad_core PROPERTIES
  COMPILE_DEFINITIONS "FIELDGRAD_FONT=\"${FIELDGRAD_FONT}\""
  OBJECT_DEPENDS "${FIELDGRAD_FONT}")
