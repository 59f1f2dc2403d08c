#include <fmt/format.h>
#include "job/problem_reader.hpp"

#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/model/mesh_shapes.hpp"
#include "model/elements.hpp"

namespace fieldgrad {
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

Mesh from_arrays(const Entry& entry, ProblemReader& reader) {
  const NdArray nodes = reader.array(entry.required("nodes", "give their positions"));
  const NdArray elements = reader.array(entry.required("elements", "give their corners"));
  if (nodes.shape().size() != 2 || nodes.shape()[1] < 1 || nodes.shape()[1] > 3)
    entry["nodes"].refuse(fmt::format("has shape {}, but needs (n, 1), (n, 2) or (n, 3)",
                                      describe_shape(nodes.shape())));
  ElementBlock block;
  if (elements.shape().size() == 2)
    block.type = element_with(nodes.shape()[1], elements.shape()[1]);
  if (block.type == Element::point)
    entry["elements"].refuse(
        fmt::format("has shape {}, but each row needs the corners of a linear element in {}D",
                    describe_shape(elements.shape()), nodes.shape()[1]));
  for (Index n = 0; n < elements.size(); ++n) {
    const double node = elements[n];
    if (!(node >= 0 && node < static_cast<double>(nodes.shape()[0]) && node == std::rint(node)))
      entry["elements"].refuse(fmt::format("has the corner {}, but the nodes count from 0 to {}",
                                           node, nodes.shape()[0] - 1));
    block.corners.push_back(static_cast<std::int32_t>(node));
  }
  Mesh mesh{{nodes.shape(), Type::float64}, {std::move(block)}};
  for (Index n = 0; n < nodes.size(); ++n) mesh.nodes.values<double>()[n] = nodes[n];
  return mesh;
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
    entry.allow({"file", "cracks", "shape", "cells", "size", "element", "origin", "nodes",
                 "elements", "map"});
    if (entry["map"] && job.task != Task::train)
      entry["map"].refuse("is for task = \"train\"; leave it out");
    const Entry file = entry["file"];
    const bool arrays = entry["nodes"] || entry["elements"];
    if (file && arrays) file.refuse("gives the mesh, and so do nodes and elements; keep one");
    for (const char* key : {"shape", "cells", "size", "element", "origin"}) {
      if (entry[key] && (file || arrays))
        entry[key].refuse(fmt::format("is for a built-in mesh, and {} given; leave one out",
                                      file ? "a file is" : "nodes and elements are"));
    }
    if (file) {
      const std::filesystem::path path = reader.input(file);
      job.mesh = file.blame([&] { return read_gmsh(path); });
    } else {
      job.mesh = arrays ? from_arrays(entry, reader) : built_in(entry);
    }
    if (entry["cracks"]) job.mesh.cracks = entry["cracks"].flag();
  }
  const bool bar = job.mesh ? job.mesh.dimension() == 1 : root["grid"]["cells"].items().size() == 1;
  if (root["area"] && !bar) root["area"].refuse("is for a bar, which has one axis; leave it out");
  if (root["thickness"] && bar)
    root["thickness"].refuse("is for two dimensions; a bar has an area");
  if (root["area"]) job.problem.thickness = reader.number(root["area"]);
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

}  // namespace fieldgrad
