/* A whole compiler for the `command` backend, with nothing but the C library. It takes models of
 * one node: an Identity of any value, or a Relu of float32.
 *
 *   cc relu.c -o relu && assay run onnx:node --backends=command:run=./relu
 */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): POSIX chose the name. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char head[4097]; /* The name and the numbers. */
  char* data;
  size_t size;
} Field;

/* Ends the program once Assay has no more requests. */
static Field Read(FILE* in) {
  Field field;
  if (fscanf(in, "%4096[^:]:", field.head) != 1) exit(0);
  char* size = strrchr(field.head, ' ');
  *size = '\0';
  field.size = strtoull(size + 1, NULL, 10);
  field.data = malloc(field.size + 1);
  if (!field.data || fread(field.data, 1, field.size + 1, in) != field.size + 1) exit(1);
  return field;
}

static void Write(FILE* out, const char* head, const char* data, size_t size) {
  fprintf(out, "%s %zu:", head, size);
  fwrite(data, 1, size, out);
  fputc('\n', out);
}

/* Whether the head starts with these words. */
static int Is(const Field* field, const char* words) {
  const size_t length = strlen(words);
  return strncmp(field->head, words, length) == 0 && field->head[length] <= ' ';
}

/* Enough of protobuf to find the operator. A real compiler has an ONNX parser. */
typedef struct {
  const char* at;
  const char* end;
} Bytes;

static size_t Varint(Bytes* bytes) {
  size_t value = 0;
  for (int shift = 0; bytes->at < bytes->end && shift < 64; shift += 7) {
    value |= (size_t)(*bytes->at & 127) << shift;
    if ((*bytes->at++ & 128) == 0) break;
  }
  return value;
}

/* The contents of the field with this number. Empty unless there is exactly one. */
static Bytes Only(Bytes message, size_t number) {
  const Bytes nothing = {message.end, message.end};
  Bytes found = nothing;
  int count = 0;
  while (message.at < message.end) {
    const size_t tag = Varint(&message);
    const size_t value = Varint(&message);
    if (tag % 8 == 0) continue;
    if (tag % 8 != 2 || value > (size_t)(message.end - message.at)) return nothing;
    if (tag / 8 == number && ++count) found = (Bytes){message.at, message.at + value};
    message.at += value;
  }
  return count == 1 ? found : nothing;
}

static int Equals(Bytes bytes, const char* text) {
  return (size_t)(bytes.end - bytes.at) == strlen(text) && !memcmp(bytes.at, text, strlen(text));
}

/* Each of these two returns what it lacks, or null. */
static const char* Compile(const Field* model, int* relu) {
  enum { kGraph = 7, kNode = 1, kInput = 11, kOutput = 12, kOpType = 4 };
  const Bytes graph = Only((Bytes){model->data, model->data + model->size}, kGraph);
  const Bytes op = Only(Only(graph, kNode), kOpType);
  *relu = Equals(op, "Relu");
  if (Equals(Only(graph, kInput), "") || Equals(Only(graph, kOutput), ""))
    return "anything but one input and one output";
  return *relu || Equals(op, "Identity") ? NULL : "anything but one Relu or Identity";
}

static const char* Relu(Field* value) {
  if (!Is(value, "tensor 1")) return "Relu of anything but float32";
  float* elements = (float*)value->data;
  for (size_t i = 0; i < value->size / sizeof(float); ++i) {
    if (elements[i] < 0) elements[i] = 0;
  }
  return NULL;
}

int main(void) {
  FILE* in = fdopen(3, "r");
  FILE* out = fdopen(4, "w");
  if (!in || !out) return fputs("start me with --backends=command:run=PROGRAM\n", stderr), 2;
  for (int relu = 0;;) {
    const Field request = Read(in);
    free(request.data);
    const int known = Is(&request, "describe") || Is(&request, "compile") || Is(&request, "run") ||
                      Is(&request, "release");
    const char* lack = known ? NULL : "this request";

    /* The reply starts only when the request has ended, so its fields are kept until then. */
    char* fields = NULL;
    size_t size = 0;
    FILE* reply = open_memstream(&fields, &size);
    if (Is(&request, "describe")) Write(reply, "protocol 1", "", 0);
    for (int ended = 0; !ended;) {
      Field field = Read(in);
      ended = Is(&field, "end");
      if (Is(&request, "compile") && Is(&field, "model")) lack = Compile(&field, &relu);
      if (Is(&request, "run") &&
          (Is(&field, "tensor") || Is(&field, "sequence") || Is(&field, "none"))) {
        if (relu && !lack) lack = Relu(&field);
        Write(reply, field.head, field.data, field.size);
      }
      free(field.data);
    }
    fclose(reply);

    Write(out, lack ? "unsupported" : "ok", lack ? lack : "", lack ? strlen(lack) : 0);
    if (!lack) fwrite(fields, 1, size, out);
    Write(out, "end", "", 0);
    fflush(out);
    free(fields);
  }
}
