version: 1
title: An iota shorter than the operand's dimension is not a batch dimension
expect:
  - {target: engine, verdict: agree}
