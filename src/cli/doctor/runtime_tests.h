/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The doctor's lines about ONNX Runtime. */
#ifndef FOVEA_CLI_DOCTOR_RUNTIME_TESTS_H
#define FOVEA_CLI_DOCTOR_RUNTIME_TESTS_H

/* Tests each execution provider, and lists the remembered choices. Returns whether a test failed.
 */
int test_runtime(void);

#endif
