// Operators of the domain "test" for ONNX Runtime, which take and give one tensor of floats.
#include <onnxruntime_c_api.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
  OrtCustomOp base;
  const char* name;
  float (*apply)(float);
} Operator;

static const OrtApi* api;

static float Twice(float x) { return 2 * x; }

static float Crash(float x) { abort(); }

static float CrashOnLarge(float x) { return x > 3 ? Crash(x) : Twice(x); }

static float Random(float x) { return x + (float)rand() / RAND_MAX; }

static void* Create(const OrtCustomOp* op, const OrtApi* a, const OrtKernelInfo* info) {
  return (void*)op;
}

static void Compute(void* kernel, OrtKernelContext* context) {
  const OrtValue* input;
  OrtValue* output;
  OrtTensorTypeAndShapeInfo* info;
  int64_t size;
  float* x;
  float* y;
  api->KernelContext_GetInput(context, 0, &input);
  api->GetTensorTypeAndShape(input, &info);
  api->GetDimensions(info, &size, 1);
  api->ReleaseTensorTypeAndShapeInfo(info);
  api->KernelContext_GetOutput(context, 0, &size, 1, &output);
  api->GetTensorMutableData((OrtValue*)input, (void**)&x);
  api->GetTensorMutableData(output, (void**)&y);
  for (int64_t i = 0; i < size; ++i) y[i] = ((Operator*)kernel)->apply(x[i]);
}

static void Destroy(void* kernel) {}
static const char* Name(const OrtCustomOp* op) { return ((const Operator*)op)->name; }
static const char* Provider(const OrtCustomOp* op) { return NULL; }
static size_t One(const OrtCustomOp* op) { return 1; }

static ONNXTensorElementDataType Type(const OrtCustomOp* op, size_t index) {
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
}

static OrtCustomOpInputOutputCharacteristic Required(const OrtCustomOp* op, size_t index) {
  return INPUT_OUTPUT_REQUIRED;
}

OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  static Operator operators[] = {{.name = "Twice", .apply = Twice},
                                 {.name = "Crash", .apply = Crash},
                                 {.name = "CrashOnLarge", .apply = CrashOnLarge},
                                 {.name = "Random", .apply = Random}};
  srand(getpid());
  api = base->GetApi(8);
  OrtCustomOpDomain* domain;
  api->CreateCustomOpDomain("test", &domain);
  for (size_t i = 0; i < sizeof operators / sizeof *operators; ++i) {
    operators[i].base = (OrtCustomOp){8,    Create, Name,    Provider, Type,     One,
                                      Type, One,    Compute, Destroy,  Required, Required};
    api->CustomOpDomain_Add(domain, &operators[i].base);
  }
  return api->AddCustomOpDomain(options, domain);
}
