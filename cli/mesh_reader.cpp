#include "cli/problem_reader.hpp"
#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/model/mesh_shapes.hpp"

namespace fieldgrad::cli {
namespace {

Mesh built_in(const Entry& entry) {
  const std::size_t shape =
      entry.required("shape", "give file = \"NAME.msh\", or a shape such as \"box\"")
          .choice({"box", "l-shape", "ring"});
  const std::vector<Index> cells =
      entry.required("cells", "give their number along each axis").integers();
  const std::vector<double> size =
      entry
          .required("size", shape == 2 ? "give [inner radius, outer radius]"
                                       : "give a length for each axis")
          .numbers();
  if (cells.empty() || cells.size() > 3)
    entry["cells"].refuse("must have one number for each of 1 to 3 axes");
  Element element =
      std::array{Element::segment, Element::triangle, Element::tetrahedron}.at(cells.size() - 1);
  if (entry["element"])
    element =
        static_cast<Element>(1 + entry["element"].choice({"segment", "triangle", "quadrilateral",
                                                          "tetrahedron", "hexahedron"}));
  if (shape == 2 && entry["origin"])
    entry["origin"].refuse("is not for a ring, whose centre is at zero");
  const std::vector<double> origin = entry["origin"].numbers();
  return entry.blame([&] {
    return shape == 2 ? ring_mesh(cells, size, element)
                      : (shape == 0 ? box_mesh : l_shape_mesh)(cells, size, element, origin);
  });
}

}  // namespace

void read_mesh(const Entry& root, ProblemReader& reader, Job& job) {
  if (job.task == Task::adapt)
    root.required(
        "mesh",
        "adapt moves the nodes of a [mesh]; for a box, give it shape = \"box\", cells and size");
  if (const Entry entry = root["mesh"]) {
    if (root["grid"]) throw InputError(entry.place(), "both [grid] and [mesh] are given; keep one");
    if (job.task == Task::homogenize)
      throw InputError(entry.place(), "homogenize takes a [grid], and not a [mesh]");
    entry.allow({"file", "cracks", "shape", "cells", "size", "element", "origin"});
    if (const Entry file = entry["file"]) {
      for (const char* key : {"shape", "cells", "size", "element", "origin"}) {
        if (entry[key])
          entry[key].refuse("is for a built-in mesh, and a file is given; leave one out");
      }
      const std::filesystem::path path = reader.input(file);
      job.mesh = file.blame([&] { return read_gmsh(path); });
    } else {
      job.mesh = built_in(entry);
    }
    if (entry["cracks"]) job.mesh.cracks = entry["cracks"].flag();
  }
  const bool bar = job.mesh && job.mesh.dimension() == 1;
  if (root["area"] && !bar)
    root["area"].refuse("is for a bar, which is a mesh of segments; leave it out");
  if (root["thickness"] && bar)
    root["thickness"].refuse("is for two dimensions; a bar has an area");
  if (root["area"]) job.problem.thickness = root["area"].number();
}

void read_adaptation(const Entry& root, ProblemReader& reader, Job& job) {
  if (job.task != Task::adapt) {
    if (root["exact"])
      throw InputError(root["exact"].place(), "[exact] is for task = \"adapt\"; leave it out");
    return;
  }
  const Entry optimizer = root["optimizer"];
  optimizer.allow({"iterations", "tolerance"});
  if (optimizer["iterations"]) job.adapt.iterations = optimizer["iterations"].count();
  if (optimizer["tolerance"]) job.adapt.tolerance = optimizer["tolerance"].number();
  if (const Entry exact = root["exact"]) {
    const bool heat = job.problem.physics == Physics::heat;
    const char* name = heat ? "temperature" : "displacement";
    const Entry field = exact.allow({name}).required(name, "give it as expressions in x, y and z");
    job.adapt.exact = heat ? std::vector{reader.value(field)} : reader.vector(field);
  }
}

}  // namespace fieldgrad::cli
