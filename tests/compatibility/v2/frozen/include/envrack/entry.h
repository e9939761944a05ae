/* The one symbol that a plugin exports. */
#ifndef ENVRACK_ENTRY_H
#define ENVRACK_ENTRY_H

#include "component.h"

/* The first three fields keep their place in every major version. */
typedef struct envrack_plugin {
  uint32_t struct_size;
  uint16_t abi_major;
  uint16_t abi_minor;
  const envrack_component* const* components;
} envrack_plugin;

#ifdef _WIN32
#define ENVRACK_EXPORT __declspec(dllexport)
#else
#define ENVRACK_EXPORT __attribute__((visibility("default")))
#endif

#define ENVRACK_ENTRY_NAME "envrack_entry"

/* [any thread] What it returns stays valid until the library is unloaded. It is also called in a
 * short-lived process during discovery, so it must be quick and have no side effects. */
typedef const envrack_plugin* (*envrack_entry_function)(void);

/* Defines the entry of a C plugin, from pointers to its components. */
#define ENVRACK_C_PLUGIN(...)                                                        \
  ENVRACK_BEGIN_C                                                                    \
  ENVRACK_EXPORT const envrack_plugin* envrack_entry(void) {                         \
    static const envrack_component* const components[] = {__VA_ARGS__, NULL};        \
    static const envrack_plugin plugin = {sizeof(envrack_plugin), ENVRACK_ABI_MAJOR, \
                                          ENVRACK_ABI_MINOR, components};            \
    return &plugin;                                                                  \
  }                                                                                  \
  ENVRACK_END_C

#endif
