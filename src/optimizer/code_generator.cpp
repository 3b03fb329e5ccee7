#include "optimizer/code_generator.h"

#include <llvm/Analysis/RuntimeLibcallInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/Target/TargetMachine.h>

#include "optimizer/failure.h"
#include "optimizer/object_reader.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {

CodeGenerator::CodeGenerator(llvm::TargetMachine& target) : stream_(object_) {
  llvm::TargetPassConfig* configuration = target.createPassConfig(passes_);
  auto* machineModule = new llvm::MachineModuleInfoWrapperPass(&target);
  passes_.add(configuration);
  passes_.add(machineModule);
  passes_.add(llvm::createTargetTransformInfoWrapperPass(target.getTargetIRAnalysis()));
  passes_.add(new llvm::TargetLibraryInfoWrapperPass(target.getTargetTriple()));
  passes_.add(new llvm::RuntimeLibraryInfoWrapper(target.getTargetTriple()));

  configuration->setDisableVerify(true);
  // These serve features that we do not use.
  for (const char* unused :
       {&llvm::StackColoringLegacyID, &llvm::LocalStackSlotAllocationID, &llvm::RemoveRedundantDebugValuesID,
        &llvm::LiveDebugValuesID, &llvm::FixupStatepointCallerSavedID, &llvm::StackMapLivenessID,
        &llvm::FuncletLayoutID, &llvm::FEntryInserterID, &llvm::XRayInstrumentationID, &llvm::PatchableFunctionID,
        &llvm::MachineSanitizerBinaryMetadataID, &llvm::RemoveLoadsIntoFakeUsesID, &llvm::GCLoweringID,
        &llvm::ShadowStackGCLoweringID, &llvm::ShrinkWrapID}) {
    configuration->disablePass(unused);
  }

  if (configuration->addISelPasses()) throw Failure("LLVM has no instruction selector for this target");
  passes_.add(createRegionClobberPass(job_));
  configuration->addMachinePasses();
  configuration->setInitialized();
  passes_.add(createRangeLabelPass(job_));
  if (target.addAsmPrinter(passes_, stream_, nullptr, llvm::CodeGenFileType::ObjectFile,
                           machineModule->getMMI().getContext())) {
    throw Failure("LLVM cannot write objects for this target");
  }
  passes_.add(llvm::createFreeMachineFunctionPass());
}

CompiledCode CodeGenerator::generate(Unit& unit) {
  // This only spares LLVM the unwind tables, which nothing would read.
  unit.function().setDoesNotThrow();
  job_ = {.unit = &unit, .facts = {}};
  object_.clear();
  passes_.run(unit.module());
  return readObject(object_.str(), unit.symbols(), unit.environment(), job_.facts);
}

}  // namespace hearth::optimizer
