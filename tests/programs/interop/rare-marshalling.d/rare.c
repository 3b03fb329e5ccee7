#include <stdint.h>
#include <string.h>

typedef struct __attribute__((packed)) { uint8_t tag; int32_t flag; } Small;
typedef struct __attribute__((packed)) { uint8_t tag; int32_t flag; double real; } Larger;
typedef struct { int32_t flags[3]; } Flags;
typedef struct { int64_t price; const char *names[2]; } Offer;

int64_t mix(int a, Small s, Larger l, int b, int c, int d, int e, int f, int g) {
  return a + s.tag * 10 + s.flag * 100 + l.tag * 1000 + (int64_t)l.real * 10000 + (b + c + d + e + f + g) * 100000;
}
Small flip(Small s) { return (Small){s.tag + 1, !s.flag}; }
Flags rotate(Flags f) { return (Flags){{f.flags[2], f.flags[0], f.flags[1]}}; }
int64_t discount(int64_t price, Offer *offer) { offer->price -= price; return price + strlen(offer->names[1]); }
int prefix(const char *text) { return ((const int32_t *)text)[-1] * 100 + strlen(text); }
