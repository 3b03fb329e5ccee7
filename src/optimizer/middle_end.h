#pragma once

#include <memory>

namespace llvm {
class TargetMachine;
}

namespace hearth::optimizer {

class Unit;

// The passes between lowering and code generation. One thread at a time may use it, for any number of units.
class MiddleEnd {
 public:
  explicit MiddleEnd(llvm::TargetMachine& target);
  ~MiddleEnd();

  void optimize(Unit& unit);

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace hearth::optimizer
