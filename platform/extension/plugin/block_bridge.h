// Block kernels across the C ABI, in either direction.
#ifndef ASSAY_PLUGIN_BLOCK_BRIDGE_H_
#define ASSAY_PLUGIN_BLOCK_BRIDGE_H_

#include "assay/host/host.h"
#include "assay/plugin/call.h"

namespace assay {

bool HasBlockKernel(const Operator& op);

// These serve the three functions of an AssayOperator for an operator that has one.
void ServePorts(const Operator& op, const Reply& reply, Host& host, const AssayPortsArgs* args);
void ServeTile(const Operator& op, const Reply& reply, Host& host, AssayTileArgs* args);
void ServeBlock(const Operator& op, const Reply& reply, Host& host, const AssayBlockArgs* args);

// Returns the kernel of a component whose table has run_block.
decltype(Operator::kernel) ForeignBlockKernel(const AssayComponent& component,
                                              const AssayOperator& table,
                                              decltype(Operator::infer) infer);

}  // namespace assay

#endif  // ASSAY_PLUGIN_BLOCK_BRIDGE_H_
