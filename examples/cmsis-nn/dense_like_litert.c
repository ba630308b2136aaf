/* CMSIS-NN's int8 dense kernels, built with its option for single rounding.
 *
 * LiteRT rounds a dense layer once and every other layer twice, so the option cannot be set for the
 * whole library. One helper is shared with matmul and SVDF, and is compiled again under another name.
 */
#define CMSIS_NN_USE_SINGLE_ROUNDING
#define arm_nn_vec_mat_mult_t_s8 vec_mat_mult_rounded_once

#include "FullyConnectedFunctions/arm_fully_connected_s8.c"
#include "NNSupportFunctions/arm_nn_vec_mat_mult_t_per_ch_s8.c"
#include "NNSupportFunctions/arm_nn_vec_mat_mult_t_s4.c"
#include "NNSupportFunctions/arm_nn_vec_mat_mult_t_s8.c"
