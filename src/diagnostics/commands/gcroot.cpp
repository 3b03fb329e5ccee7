// One search backwards from the object finds the shortest path from every root that reaches it.
#include <algorithm>
#include <tuple>

#include "diagnostics/commands/object_graph.h"
#include "diagnostics/commands/values.h"

namespace hearth::diagnostics {
namespace {

using Node = ObjectGraph::Node;

constexpr size_t kShownRoots = 10;
// At each end of a long path, such as one along a linked list.
constexpr size_t kShownSteps = 12;

class RootFinder {
 public:
  RootFinder(const Snapshot& snapshot, Address goal, bool showsAll)
      : snapshot_(snapshot), graph_(snapshot), next_(graph_.pathsTo(graph_.nodeAt(goal))), showsAll_(showsAll) {}

  // A static is the usual cause of a leak, and a stack word may be stale.
  std::vector<const Link*> roots() const {
    std::vector<const Link*> found;
    for (const Link& link : snapshot_.description().links) {
      const Node node = link.from == 0 ? graph_.nodeAt(link.to) : ObjectGraph::kNoNode;
      if (node != ObjectGraph::kNoNode && next_[node] != ObjectGraph::kNoNode) found.push_back(&link);
    }
    std::ranges::sort(found, {}, [&](const Link* link) {
      return std::tuple(!link->kind.ends_with("static"), link->kind == "stack", !isGoal(graph_.nodeAt(link->to)), link);
    });
    return found;
  }

  Json pathFrom(const Link& root) const {
    std::vector<Node> nodes = {graph_.nodeAt(root.to)};
    while (!isGoal(nodes.back())) nodes.push_back(next_[nodes.back()]);
    Json path = Json::array();
    for (size_t index = 0; index < nodes.size(); ++index) {
      const bool skips = !showsAll_ && index == kShownSteps && nodes.size() > 2 * kShownSteps;
      if (skips) index = nodes.size() - kShownSteps;
      const Address address = graph_.addressOf(nodes[index]);
      Json step = {{"address", hex(address)},
                   {"type", nameOf(address)},
                   {"via", index == 0 ? "" : edgeName(graph_.addressOf(nodes[index - 1]), address)}};
      if (skips) step["omittedBefore"] = index - kShownSteps;
      path.push_back(std::move(step));
    }
    return path;
  }

 private:
  bool isGoal(Node node) const { return next_[node] == node; }

  std::string nameOf(Address address) const {
    if (const ContextInfo* context = snapshot_.findContext(address)) return text("load context \"{}\"", context->name);
    return requireObject(snapshot_, address).type->name;
  }

  std::string edgeName(Address from, Address to) const {
    if (const std::optional<HeapObject> object = snapshot_.findObject(from)) {
      std::optional<u64> place;
      object->forEachReference([&](u64 offset, Address target) {
        if (target == to && !place) place = offset;
      });
      if (place) return placeName(snapshot_, *object->type, *place);
    }
    for (const Link& link : snapshot_.description().links) {
      if (link.from == from && link.to == to) return "(" + link.name + ")";
    }
    return "(its type)";
  }

  const Snapshot& snapshot_;
  ObjectGraph graph_;
  std::vector<Node> next_;
  bool showsAll_;
};

void printRoots(const Json& answer) {
  for (const Json& root : answer["roots"]) {
    print("{}", root["name"]);
    for (const Json& step : root["path"]) {
      if (step.contains("omittedBefore")) print("  ... {} more, which --all shows", step["omittedBefore"]);
      print("  -> {}  {}{}{}", step["address"], step["via"], step["via"] == "" ? "" : ": ", step["type"]);
    }
    print("");
  }
  const u64 count = answer["rootCount"];
  if (count == 0) return print("Nothing keeps the {} at {} alive.", answer["type"], answer["address"]);
  print("The {} at {} is kept alive by {}{}.", answer["type"], answer["address"], counted(count, "root"),
        count == answer["roots"].size() ? "" : "; --all shows the rest");
}

void drawRoots(const Json& answer) {
  Picture picture("TB");
  picture.box(answer["address"], Picture::Colour::Object, plain(answer["type"]), {{plain(answer["address"])}});
  for (const Json& root : answer["roots"]) {
    std::string previous = "root " + plain(root["name"]);
    picture.box(previous, Picture::Colour::Root, plain(root["name"]), {});
    for (const Json& step : root["path"]) {
      picture.box(step["address"], Picture::Colour::Object, plain(step["type"]), {{plain(step["address"])}});
      picture.arrow(
          previous, step["address"],
          step.contains("omittedBefore") ? text("through {} more", step["omittedBefore"]) : plain(step["via"]));
      previous = plain(step["address"]);
    }
  }
}

}  // namespace

void showRoots(Target& target, const Arguments& arguments) {
  const Address address = parseObjectAddress(arguments.operand);
  const auto snapshot = target.read({Request::kObjects | Request::kLinks});
  const HeapObject object = requireObject(*snapshot, address);
  const RootFinder finder(*snapshot, address, arguments.showsAll);
  const std::vector<const Link*> roots = finder.roots();
  Json shown = Json::array();
  for (const Link* root : roots) {
    if (!arguments.showsAll && shown.size() == kShownRoots) break;
    shown.push_back({{"kind", root->kind}, {"name", root->name}, {"path", finder.pathFrom(*root)}});
  }
  present({{"address", hex(address)}, {"type", object.type->name}, {"rootCount", roots.size()}, {"roots", shown}},
          arguments.format, printRoots, drawRoots);
}

}  // namespace hearth::diagnostics
