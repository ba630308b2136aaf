"""Your own operator: qvalidate run examples/softsign.yaml --plugin examples/softsign.py"""

import qvalidate.plugin as qv


class Softsign(qv.Elementwise):
    """input / (knee + |input|)"""

    name = "softsign"
    knee: qv.Positive = 1.0

    def compute(self, operands, output):
        x = operands[0].real
        y = x / (self.knee + abs(x))
        return qv.Exact(y, error=lambda accumulator: qv.evaluation_error(abs(y), output.type, 4))

    def domain(self, name, tensors, drawn):
        return qv.Domain(-4 * self.knee, 4 * self.knee)


@qv.kernel(Softsign)  # optional: for fault injection, catalogue causes and `audit`
def model(stages, op):
    knee, output = stages.parameter(op, "knee"), stages.case.tensors["output"]
    return qv.elementwise(stages, op, lambda x: qv.encode(stages, x / (knee + abs(x)), output))
