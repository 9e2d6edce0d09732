// The official FlatBuffers verifier behind one C function. bench/verifier.py generates the two headers.
#include "circle_generated.h"
#include "tflite_generated.h"

extern "C" __attribute__((visibility("default"))) bool official_verify(const uint8_t *bytes, size_t size) {
    flatbuffers::Verifier verifier(bytes, size);
    if (size >= 8 && circle::ModelBufferHasIdentifier(bytes)) return circle::VerifyModelBuffer(verifier);
    return tflite::VerifyModelBuffer(verifier);
}
