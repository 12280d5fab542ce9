version: 1
title: "Only the operand shards the sorted dimension: one reshard is enough"
expect:
  - {target: engine, verdict: agree, collectives: 1}
