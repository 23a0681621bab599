"""Keras's LSTM, with a faster way through a sequence for wide layers on TensorFlow on a CPU."""

from typing import Any

from nmtlib import backend
from nmtlib.backend import Tensor, keras, ops

WIDE = 512  # units; below this the kernels are cheap, and Keras's own loop is the faster


class LSTM(keras.layers.LSTM):
    """Keras multiplies by both kernels, and adds up both their gradients, at every step.

    Only the product with the last output has to wait for the step before. All the rest is done
    here for the whole sequence at once. On a GPU, cuDNN does the same.
    """

    def inner_loop(
        self, sequences: Tensor, initial_state: Any, mask: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        faster = backend.NAME == "tensorflow" and not backend.gpu() and self.units >= WIDE
        if not faster or self.dropout or self.recurrent_dropout:
            return super().inner_loop(sequences, initial_state, mask, training)

        def by_time(tensor: Tensor) -> Tensor:
            tensor = ops.swapaxes(tensor, 0, 1)
            return ops.flip(tensor, 0) if self.go_backwards else tensor

        def flat(tensor: Tensor) -> Tensor:
            return ops.reshape(tensor, (-1, tensor.shape[-1]))

        @ops.custom_gradient
        def with_recurrent_gradient(gates: Tensor, recurrent: Tensor) -> Any:
            def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
                # This runs after the loop below, and so can use its outputs.
                before = ops.concatenate([initial_state[0][None], outputs[:-1]])
                return upstream, ops.matmul(ops.transpose(flat(before)), flat(upstream))

            return gates, gradient

        def advance(state: Any, gates: Tensor) -> Any:
            time, output, memory = state
            gates += ops.matmul(output, ops.stop_gradient(recurrent))  # (batch, 4 * units)
            write, forget, candidate, show = ops.split(ops.cast(gates, "float32"), 4, axis=1)
            new_memory = ops.sigmoid(forget) * memory + ops.sigmoid(write) * ops.tanh(candidate)
            new_output = ops.cast(ops.sigmoid(show) * ops.tanh(new_memory), output.dtype)
            if mask is not None:  # padding leaves the state as it was
                new_output = ops.where(real[time], new_output, output)
                new_memory = ops.where(real[time], new_memory, memory)
            return ((time + 1, new_output, new_memory),) * 2  # to carry, and to stack

        recurrent = ops.cast(self.cell.recurrent_kernel, self.compute_dtype)
        gates = ops.matmul(by_time(sequences), self.cell.kernel) + self.cell.bias
        gates = with_recurrent_gradient(gates, ops.copy(recurrent))  # (time, batch, 4 * units)
        real: Tensor = True if mask is None else by_time(mask)[..., None]
        first = (ops.array(0), initial_state[0], ops.cast(initial_state[1], "float32"))
        (_, output, memory), (_, outputs, _) = ops.scan(advance, first, gates)
        shown = ops.where(real, outputs, 0) if self.zero_output_for_mask else outputs
        return output, ops.swapaxes(shown, 0, 1), [output, ops.cast(memory, output.dtype)]
