/* Public: Assay's plugin ABI, in C11. It needs only this header and DLPack's.
 *
 * A plugin is a shared library that exports AssayGetPlugin and nothing else. It is loaded with
 * RTLD_LOCAL and never unloaded. docs/plugins.md is the guide, and docs/abi.md the reference;
 * plugin.h wraps all this for C++.
 *
 * Versions. Set each struct_size to sizeof the struct, and zero the fields that you do not use.
 * Structs only grow at the end, where they never have padding. A host loads plugins of its own
 * ASSAY_ABI_VERSION or an older one, and takes the fields that they lack as zero.
 *
 * Lifetimes. A pointer that is passed is valid until that call returns, unless its comment says
 * otherwise. Tensors are the one thing that can change owner: see AssayValue.
 *
 * Threads. Any thread may call any function, and several at once, except on the same executable
 * or AssayCall. No exception or longjmp may leave a function.
 */
#ifndef ASSAY_PLUGIN_ABI_H_
#define ASSAY_PLUGIN_ABI_H_

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASSAY_ABI_VERSION 1

/* Any bytes, with no terminator. `data` may be null if `size` is 0. */
typedef struct AssayString {
  const char* data;
  size_t size;
} AssayString;

typedef int32_t AssayStatus;
enum {
  ASSAY_OK = 0,
  ASSAY_INVALID_INPUT = 1,   /* The model, data or an option is wrong. */
  ASSAY_UNSUPPORTED = 2,     /* Valid, but lacking here. Name the operator, type or opset. */
  ASSAY_UNAVAILABLE = 3,     /* A device, library or other resource cannot be had. */
  ASSAY_BACKEND_FAILURE = 4, /* Failed on valid input. */
  ASSAY_INTERNAL = 5,        /* A bug in the component that says so. */
  ASSAY_CRASHED = 6          /* A process that the component started has died. */
};

/* ---- Values and models ---- */

enum { ASSAY_VALUE_NONE = 0, ASSAY_VALUE_TENSOR = 1, ASSAY_VALUE_SEQUENCE = 2 };

/* A tensor, a sequence of tensors, or none. An optional is its content, or none.
 *
 * Tensors are in host memory, and the receiver only reads them. Assay sends them row-major and
 * with strides; it accepts any strides, or null. The 4-bit and 2-bit types are sent one element a
 * byte, flagged DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED, and accepted that way or packed.
 * Strings have the type {kDLOpaqueHandle, 128, 1}, and each element is an AssayString.
 *
 * To keep a tensor that has a deleter, the receiver sets its slot in `tensors` to null, and calls
 * the deleter later. The sender releases the rest after the call. A tensor without a deleter is
 * only lent: Assay copies it, so it may be on the sender's stack. */
typedef struct AssayValue {
  size_t struct_size;
  int32_t kind;
  DLManagedTensorVersioned** tensors;
  size_t num_tensors;
} AssayValue;

typedef struct AssayValues {
  AssayValue* const* items;
  size_t size;
} AssayValues;

/* A serialized ONNX ModelProto. A case that nothing has changed arrives as its file's bytes, unless
 * it has external data. The data of each initializer marked as external is in `weights`, under
 * AssayValue's rules: open no file for it. A model's inputs are those of its graph that have no
 * initializer. */
typedef struct AssayModel {
  size_t struct_size;
  AssayString bytes;
  const AssayString* weight_names;
  DLManagedTensorVersioned** weights;
  size_t num_weights;
} AssayModel;

typedef struct AssayPair {
  AssayString key;
  AssayString value;
} AssayPair;

/* ---- The host context ---- */

typedef struct AssayComponent AssayComponent;

enum { ASSAY_LOG_DEBUG = 0, ASSAY_LOG_INFO = 1, ASSAY_LOG_WARNING = 2, ASSAY_LOG_ERROR = 3 };

/* Goes with every call, with no null function. What one returns is valid as long as the host. */
typedef struct AssayHost AssayHost;
struct AssayHost {
  size_t struct_size;
  void* self;
  void (*log)(const AssayHost* host, int32_t level, AssayString source, AssayString message);
  /* Profiling. Ranges nest within a thread. */
  void (*begin_range)(const AssayHost* host, AssayString name);
  void (*end_range)(const AssayHost* host);
  /* The graph after a compile phase. Ask first, since a snapshot is costly. */
  int32_t (*wants_snapshot)(const AssayHost* host, AssayString phase);
  void (*snapshot)(const AssayHost* host, AssayString phase, AssayModel* model);
  /* An inner value of a run: see AssayCompileArgs.expose_values. */
  void (*expose)(const AssayHost* host, AssayString name, AssayValue* value);
  /* Where intermediate code may be written. Empty if nobody wants it. */
  AssayString (*dump_folder)(const AssayHost* host);
  /* An ASSAY_OPERATOR, by "Conv" or "com.example::Scale", or null. Ask before using your own
   * tables. A node for which the host has a kernel or a converter must not be folded or fused. */
  const AssayComponent* (*find_operator)(const AssayHost* host, AssayString name);
  /* Scratch memory for a kernel, aligned to 64 bytes, or null if the host has no more. */
  void* (*allocate)(const AssayHost* host, size_t size);
  void (*deallocate)(const AssayHost* host, void* memory);
  /* What to call in the place of a C function that was found with dlsym: `real`, unless a stub
   * stands in for it. The result has the same signature, and is valid until the process ends. */
  void* (*intercept)(const AssayHost* host, AssayString function, void* real);
};

/* ---- Calls ---- */

typedef struct AssayDevice {
  size_t struct_size;
  AssayString name;
  int32_t capacity; /* How many cells it can hold at once; 0 for any number. */
  int32_t simulated;
  AssayString details; /* Lines for `assay doctor`: what was found, and what is missing. */
} AssayDevice;

/* The first argument of every component function. Results go back through its functions, which
 * copy or take what they are given. If one does not return ASSAY_OK, stop and return that. */
typedef struct AssayCall AssayCall;
struct AssayCall {
  size_t struct_size;
  void* self; /* The component's. */
  const AssayHost* host;
  const AssayPair* options; /* Only those that the component lists. */
  size_t num_options;
  void* caller;
  /* Says why, and returns `status`: return call->fail(call, ASSAY_UNSUPPORTED, why); */
  AssayStatus (*fail)(const AssayCall* call, AssayStatus status, AssayString message);
  AssayStatus (*return_value)(const AssayCall* call, AssayValue* value);
  AssayStatus (*return_model)(const AssayCall* call, AssayModel* model);
  AssayStatus (*return_text)(const AssayCall* call, AssayString key, AssayString text);
  AssayStatus (*return_device)(const AssayCall* call, const AssayDevice* device);
};

/* ---- Backends ---- */

/* The host has checked `level` and `skip_passes` against those that the backend lists, if any. */
typedef struct AssayCompileArgs {
  size_t struct_size;
  AssayModel* model;
  int32_t level;
  int32_t device;
  int32_t threads;       /* How many a run may keep busy. */
  int32_t expose_values; /* Whether each run passes every node's outputs to the host's expose. */
  const AssayString* skip_passes;
  size_t num_skip_passes;
  void* executable; /* Out: the backend's own. */
} AssayCompileArgs;

enum {
  ASSAY_FEATURE_SNAPSHOTS = 1,      /* Honours the host's wants_snapshot. */
  ASSAY_FEATURE_EXPOSES_VALUES = 2, /* Honours AssayCompileArgs.expose_values. */
  ASSAY_FEATURE_HOST_OPERATORS = 4, /* Honours the host's find_operator. */
  /* An oracle that can round as a correct backend might. It has the options "arithmetic" and
   * "rounding". With rounding=each, a run takes the number of the way to round as one more input,
   * an int64 scalar, and answers as AssayCheckArgs.run_rounded does. It returns ASSAY_INVALID_INPUT
   * if that rounding fails the run. */
  ASSAY_FEATURE_ROUNDS = 8
};

/* The host zeroes all but struct_size, and the backend fills in the rest. */
typedef struct AssayBackendTraits {
  size_t struct_size;
  uint64_t levels;   /* Bit N for optimisation level N. 0 if it has no such thing. */
  uint64_t features; /* Of ASSAY_FEATURE_*. */
} AssayBackendTraits;

/* compile, run and destroy are required. */
typedef struct AssayBackend {
  size_t struct_size;
  AssayStatus (*compile)(const AssayCall* call, AssayCompileArgs* args);
  /* Returns each output with return_value, in order. It may be called again, on other inputs. */
  AssayStatus (*run)(const AssayCall* call, void* executable, AssayValues inputs);
  /* Called once for each compile that succeeded. */
  void (*destroy)(void* executable);
  /* Does the compiling that had to wait for inputs. The host may leave it out. */
  AssayStatus (*prepare)(const AssayCall* call, void* executable, AssayValues inputs);
  /* What it offers under the call's options, which is the same each time. If null, it has no levels
   * and no features. It may also return_text under these keys:
   *   "arithmetic"  how that is looser than ONNX's types promise, as docs/tolerances.md has it
   *   "version"     of what is tested under these options, in place of the component's */
  AssayStatus (*describe)(const AssayCall* call, AssayBackendTraits* traits);
  /* Returns each with return_device. If null, there is one, "cpu". */
  AssayStatus (*list_devices)(const AssayCall* call);
  /* Returns each pass that can be skipped, as the key of a return_text. */
  AssayStatus (*list_passes)(const AssayCall* call, int32_t level);
} AssayBackend;

/* ---- Fakers ---- */

typedef struct AssayFakeArgs {
  size_t struct_size;
  AssayModel* model;
  AssayValues inputs;          /* One for each input; null where the case lacks it. */
  uint64_t seed;               /* Use no other randomness. */
  int64_t placeholder_weights; /* Whether the case says that its weights are only that. */
  /* 0 at first. It counts up while the inputs so far make an output all NaN or one constant, and
   * the seed changes with it. A faker may answer with other ranges, or ignore it. */
  int64_t attempt;
} AssayFakeArgs;

typedef struct AssayInventArgs {
  size_t struct_size;
  uint64_t seed;           /* Use no other randomness. */
  AssayModel* base;        /* Null, or a case to mutate. */
  AssayValues base_inputs; /* One for each of its inputs. */
  /* An ASSAY_OPERATOR whose run computes any model on the oracle. */
  const AssayComponent* evaluator;
} AssayInventArgs;

/* fake_inputs or invent is required. */
typedef struct AssayFaker {
  size_t struct_size;
  /* Returns each input that is lacking with return_value, in order. */
  AssayStatus (*fake_inputs)(const AssayCall* call, const AssayFakeArgs* args);
  /* Optional, and called first. May return_model one to run in the case's place, with the same
   * inputs and outputs. The oracle then judges it. */
  AssayStatus (*fake_model)(const AssayCall* call, const AssayFakeArgs* args);
  /* For `assay fuzz`. Returns a new model with return_model, and each input with return_value. */
  AssayStatus (*invent)(const AssayCall* call, const AssayInventArgs* args);
} AssayFaker;

/* ---- Stubs ---- */

typedef struct AssayStub {
  size_t struct_size;
  /* Makes the host that one cell's backend sees in the place of call->host. Both stay valid until
   * leave returns. A function that the stand-in leaves null is that of call->host. */
  AssayStatus (*enter)(const AssayCall* call, const AssayHost** stand_in);
  /* Destroys it. Returns files to attach to a failure with return_text, by file name. */
  AssayStatus (*leave)(const AssayCall* call, const AssayHost* stand_in);
} AssayStub;

/* ---- Checkers ---- */

enum { ASSAY_EXPECTED_NOTHING = 0, ASSAY_EXPECTED_STORED = 1, ASSAY_EXPECTED_ORACLE = 2 };
enum { ASSAY_VERDICT_PASS = 1, ASSAY_VERDICT_FAIL = 2, ASSAY_VERDICT_INCONCLUSIVE = 3 };

typedef struct AssayLogRecord {
  int64_t level;
  AssayString source;
  AssayString message;
} AssayLogRecord;

typedef struct AssayCheckArgs {
  size_t struct_size;
  AssayModel* model;
  AssayValues inputs;
  AssayValues actual;
  AssayValues expected;
  /* The oracle's outputs, when a checker is asked again after it failed a cell on stored ones.
   * Otherwise there are none. */
  AssayValues second_opinion;
  int32_t expected_source;
  int32_t has_tolerance; /* Whether the case states its own. */
  double rtol;
  double atol;
  const AssayPair* attachments; /* From the stubs. */
  size_t num_attachments;
  AssayValues inputs_after;  /* The very tensors that the backend was given, as it left them. */
  const AssayLogRecord* log; /* The cell's first warnings and errors. */
  size_t num_log_records;
  /* Null, or an ASSAY_OPERATOR whose run, given `model`, runs the same compiled model again. */
  const AssayComponent* run_again;
  AssayString arithmetic; /* As the backend declared it. */
  /* Null, or an ASSAY_OPERATOR that runs the oracle again, rounding as a correct backend might. Its
   * run ignores the model, and takes two scalars: an int64, which numbers the ways to round, and a
   * string of arithmetic. It returns the case's outputs, or none if that rounding fails the run. If
   * the run met a result that ONNX leaves unspecified, further sets of outputs follow: those of the
   * same run with other numbers in its place. */
  const AssayComponent* run_rounded;
  int64_t verdict; /* Out. Leaving it at 0 is an error, and not a pass. */
  /* Null, or an ASSAY_OPERATOR whose run compiles any model as the cell did its own, with the same
   * passes, backend, level and stubs, and runs it once. If that fails, the cell does not. */
  const AssayComponent* run_graph;
} AssayCheckArgs;

typedef struct AssayChecker {
  size_t struct_size;
  /* Gives its reason, if any, with return_text under the key "message". If it is inconclusive only
   * because ONNX leaves the answer open, it also gives "random" or "unspecified" under "open".
   * It may name the first wrong value of the graph under "wrong_value", and may return "accuracy"
   * once for each value, as docs/abi.md has it. */
  AssayStatus (*check)(const AssayCall* call, AssayCheckArgs* args);
} AssayChecker;

/* ---- Operators and passes ---- */

/* These are the layouts of docs/custom-kernels.md. */
enum {
  ASSAY_FORMAT_OF_NODE = 0, /* The one that the node declares, or else ND. */
  ASSAY_FORMAT_ND = 1,
  ASSAY_FORMAT_NCHW = 2,
  ASSAY_FORMAT_NHWC = 3,
  ASSAY_FORMAT_NC1HWC0 = 4,
  ASSAY_FORMAT_FRACTAL_NZ = 5
};

enum {
  ASSAY_PORT_IGNORES_PADDING = 1, /* This input's padding may hold anything, and not only zeros. */
  ASSAY_PORT_ZEROES_PADDING = 2,  /* The blocks write zeros to all of this output's padding. */
  ASSAY_PORT_VALUE_DEPENDENT = 4  /* infer or tile reads this input's elements. */
};

typedef struct AssayPort {
  int32_t format; /* One of ASSAY_FORMAT_*. */
  uint32_t flags; /* Of ASSAY_PORT_*. */
} AssayPort;

/* There is a port for each input and output that the node lists. The caller zeroes them. */
typedef struct AssayPortsArgs {
  size_t struct_size;
  AssayModel* node; /* Its types may not be known yet. */
  AssayPort* inputs;
  size_t num_inputs;
  AssayPort* outputs;
  size_t num_outputs;
} AssayPortsArgs;

enum { ASSAY_MAX_WORKSPACES = 16 };

typedef struct AssayTileArgs {
  size_t struct_size;
  /* All its shapes are known, and are the logical ones. A value-dependent input is a constant. */
  AssayModel* node;
  int64_t block_count;   /* Out. It starts at 1. */
  size_t num_workspaces; /* Out. It starts at 0. */
  size_t workspace_sizes[ASSAY_MAX_WORKSPACES];
} AssayTileArgs;

/* The tensors follow the node's own ports, and one that is left out is null. Each is in host
 * memory, and row-major in the stored shape of its format. Workspaces are vectors of uint8. */
typedef struct AssayBlockArgs {
  size_t struct_size;
  int64_t index;
  int64_t count;
  const DLTensor* const* inputs;
  size_t num_inputs;
  const DLTensor* const* outputs;
  size_t num_outputs;
  const DLTensor* const* workspaces;
  size_t num_workspaces;
  AssayString tiling_data;
} AssayBlockArgs;

/* `node` is a model of one node. Any function may be null. */
typedef struct AssayOperator {
  size_t struct_size;
  /* Returns the model, with types on its outputs. */
  AssayStatus (*infer)(const AssayCall* call, AssayModel* node);
  /* Returns a model to compile in its place, with inputs and outputs in the same order. */
  AssayStatus (*convert)(const AssayCall* call, AssayModel* node);
  /* The kernel. Returns each output with return_value. */
  AssayStatus (*run)(const AssayCall* call, AssayModel* node, AssayValues inputs);
  /* What the oracle computes, apart from the two above: in the manner of run, or of convert.
   * Without either, values are not judged on a backend that calls run or convert. */
  AssayStatus (*reference)(const AssayCall* call, AssayModel* node, AssayValues inputs);
  AssayStatus (*reference_graph)(const AssayCall* call, AssayModel* node);
  /* A kernel that runs a block at a time, as on a device. With run_block, Assay does not call run.
   * tile returns its tiling data with return_text, under the key "data". run_block writes its
   * share of the outputs in place, and may be called more than once for a block. */
  AssayStatus (*describe_ports)(const AssayCall* call, const AssayPortsArgs* args);
  AssayStatus (*tile)(const AssayCall* call, AssayTileArgs* args);
  AssayStatus (*run_block)(const AssayCall* call, const AssayBlockArgs* args);
} AssayOperator;

typedef struct AssayPassArgs {
  size_t struct_size;
  AssayModel* model;
  int32_t level;
  /* Null, or an ASSAY_OPERATOR whose run computes any model that has no inputs. */
  const AssayComponent* evaluator;
} AssayPassArgs;

typedef struct AssayPass {
  size_t struct_size;
  /* Returns the new model with return_model, or nothing if there is no change. */
  AssayStatus (*rewrite)(const AssayCall* call, const AssayPassArgs* args);
  int64_t level; /* The lowest at which it runs. */
} AssayPass;

/* ---- The plugin ---- */

enum {
  ASSAY_BACKEND = 1,
  ASSAY_FAKER = 2,
  ASSAY_STUB = 3,
  ASSAY_CHECKER = 4,
  ASSAY_PASS = 5,
  ASSAY_OPERATOR = 6
};

typedef struct AssayOptionInfo {
  const char* name;
  const char* summary;
} AssayOptionInfo;

struct AssayComponent {
  size_t struct_size;
  int32_t kind;
  const char* name;
  const char* summary; /* May be null. */
  const char* version; /* May be null. */
  const AssayOptionInfo* options;
  size_t num_options;
  const void* table; /* The AssayBackend, AssayFaker, ... that `kind` names. */
  void* self;
};

typedef struct AssayPlugin {
  size_t struct_size;
  uint32_t abi_version;
  const AssayComponent* const* components;
  size_t num_components;
  const char* error; /* Null, or why the plugin cannot be used. */
} AssayPlugin;

/* The entry point. All that it returns stays valid, and unchanged, until the process ends. */
__attribute__((visibility("default"))) const AssayPlugin* AssayGetPlugin(void);

#ifdef __cplusplus
}
#endif

#endif /* ASSAY_PLUGIN_ABI_H_ */
